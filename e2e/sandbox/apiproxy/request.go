package apiproxy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
)

// Request is one call to the API server.
type Request struct {
	At time.Time
	// Verb is as in RBAC: get, list, watch, create, update, patch or delete.
	Verb string
	// Resource is empty for discovery and other calls about no resource.
	Resource    string
	Subresource string
	Namespace   string
	Name        string
	Body        []byte
	// Method, URI, ContentType and Accept are what it takes beside the body to send the request again.
	Method, URI, ContentType, Accept string

	// Status is what the proxy answered with, or 0 if it has not.
	Status int
	// Verdict is the API server's status for a write, even if the sender never heard it, or 0.
	Verdict int
	// Bytes is the size of the reply so far, as sent.
	Bytes int64
	// Commit is set once the API server has accepted a write.
	Commit *Commit
}

// Commit places an accepted write among the store's revisions.
type Commit struct {
	// Before and After are the revisions at which it was sent and answered.
	Before, After int64
	// ResourceVersion is that of the object in the reply, if there was one.
	ResourceVersion string
}

// IsWrite tells whether the request asks for a change.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// IsRouteWrite tells whether the request asks to change an Ingress or a RouteGroup.
func (r Request) IsRouteWrite() bool {
	return r.IsWrite() && (r.Resource == "ingresses" || r.Resource == "routegroups")
}

func (r Request) String() string {
	return fmt.Sprintf("%s %s: %d", r.Verb, path.Join(r.Resource, r.Namespace, r.Name, r.Subresource), r.Status)
}

var requestInfo = apirequest.RequestInfoFactory{
	APIPrefixes:          sets.NewString("api", "apis"),
	GrouplessAPIPrefixes: sets.NewString("api"),
}

// describe consumes the body of r.
func describe(r *http.Request) (Request, error) {
	info, err := requestInfo.NewRequestInfo(r)
	if err != nil {
		return Request{}, err
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	request := Request{
		At: time.Now(), Verb: info.Verb, Resource: info.Resource, Subresource: info.Subresource,
		Namespace: info.Namespace, Name: info.Name, Body: body,
		Method: r.Method, URI: r.URL.RequestURI(), ContentType: r.Header.Get("Content-Type"), Accept: r.Header.Get("Accept"),
	}
	if request.Verb == "create" && request.Name == "" {
		request.Name = metadataOf(body).Name
	}
	return request, nil
}

// metadataOf returns the metadata of an object in JSON or protobuf, and
// nothing for any other body.
func metadataOf(body []byte) metav1.ObjectMeta {
	var object metav1.PartialObjectMetadata
	if message, ok := bytes.CutPrefix(body, []byte("k8s\x00")); ok {
		// Every kind has its metadata in field 1.
		var envelope runtime.Unknown
		if envelope.Unmarshal(message) != nil || envelope.Kind == "Status" || object.Unmarshal(envelope.Raw) != nil {
			return metav1.ObjectMeta{}
		}
	} else if json.Unmarshal(body, &object) != nil {
		return metav1.ObjectMeta{}
	}
	return object.ObjectMeta
}
