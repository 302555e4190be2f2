package istio

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// VirtualService is Istio's kind of that name, less its status.
type VirtualService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
}

// Spec also has the fields that the controller never sets, since a patch can remove only what was read.
type Spec struct {
	Hosts    []string        `json:"hosts,omitempty"`
	Gateways []string        `json:"gateways,omitempty"`
	HTTP     []Entry         `json:"http,omitempty"`
	ExportTo []string        `json:"exportTo,omitempty"`
	TCP      json.RawMessage `json:"tcp,omitempty"`
	TLS      json.RawMessage `json:"tls,omitempty"`
}

// Entry is one HTTP route. The first that matches a request takes it.
type Entry struct {
	Name    string                    `json:"name,omitempty"`
	Match   []v1.VirtualServiceMatch  `json:"match,omitempty"`
	Route   []Target                  `json:"route,omitempty"`
	Mirrors []Mirror                  `json:"mirrors,omitempty"`
	Rewrite *v1.VirtualServiceRewrite `json:"rewrite,omitempty"`
	Timeout string                    `json:"timeout,omitempty"`
	Retries *v1.VirtualServiceRetries `json:"retries,omitempty"`
	// Whole is the text of an entry that has further fields, such as a fault that somebody has injected.
	// It makes the entry differ from any that is rendered, so that those fields count as drift.
	Whole json.RawMessage `json:"-"`
}

// Target is a destination with its part of an entry's requests.
type Target struct {
	Destination Destination `json:"destination"`
	Weight      int32       `json:"weight,omitempty"`
	Headers     Headers     `json:"headers,omitzero"`
}

// Destination is a port of a Service.
type Destination struct {
	Host string `json:"host"`
	Port Port   `json:"port,omitzero"`
}

// Port selects one by its number.
type Port struct {
	Number uint32 `json:"number"`
}

// Headers changes those of a target's responses.
type Headers struct {
	Response HeaderChanges `json:"response,omitzero"`
}

// HeaderChanges adds headers beside any of the same names.
type HeaderChanges struct {
	Add map[string]string `json:"add,omitempty"`
}

// Mirror sends copies of some requests to a destination.
type Mirror struct {
	Destination Destination `json:"destination"`
	Percentage  *Percentage `json:"percentage,omitempty"`
}

// Percentage is a share from 0 to 100.
type Percentage struct {
	Value float64 `json:"value"`
}

// knownFields is an Entry without its methods.
type knownFields Entry

// UnmarshalJSON implements json.Unmarshaler.
func (e *Entry) UnmarshalJSON(text []byte) error {
	*e = Entry{}
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	if strict.Decode((*knownFields)(e)) == nil {
		return nil
	}
	*e = Entry{Whole: bytes.Clone(text)}
	return json.Unmarshal(text, (*knownFields)(e))
}

// MarshalJSON implements json.Marshaler.
func (e *Entry) MarshalJSON() ([]byte, error) {
	if e.Whole != nil {
		return e.Whole, nil
	}
	return json.Marshal((*knownFields)(e))
}

// DeepCopyObject implements runtime.Object.
func (v *VirtualService) DeepCopyObject() runtime.Object {
	copied := &VirtualService{TypeMeta: v.TypeMeta}
	v.DeepCopyInto(&copied.ObjectMeta)
	if err := json.Unmarshal(change.Encode(&v.Spec), &copied.Spec); err != nil {
		panic(err) // What was just encoded decodes.
	}
	return copied
}
