package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"

	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

// bare sends a controller's recorded requests again, through a proxy as that did, and decodes no answer.
type bare struct {
	*apiproxy.Proxy
	client *http.Client
}

func (b *bench) newBare() (*bare, error) {
	proxy, err := b.newProxy()
	if err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(proxy.Config())
	if err != nil {
		proxy.Close()
		return nil, err
	}
	return &bare{proxy, client}, nil
}

// precondition is the version on which a patch depends. The objects of a second run have others.
var precondition = regexp.MustCompile(`,"resourceVersion":"\d+"|"resourceVersion":"\d+",?`)

func (b *bare) send(ctx context.Context, recorded *apiproxy.Request) ([]byte, error) {
	body := recorded.Body
	if recorded.Verb == "patch" {
		body = precondition.ReplaceAll(body, nil)
	}
	request, err := http.NewRequestWithContext(ctx, recorded.Method, b.Config().Host+recorded.URI, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", recorded.ContentType)
	request.Header.Set("Accept", recorded.Accept)
	response, err := b.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s is now answered with %.300q", recorded, answer)
	}
	return answer, err
}

// continueToken is how the token of the next page starts, in JSON and in protobuf: {"v":"meta.k8s.io/v1" in base 64.
var continueToken = regexp.MustCompile(`eyJ2IjoibWV0YS5rOHMuaW8vdjEi[A-Za-z0-9_-]+`)

// list reads all pages of a list, given the request for the first.
func (b *bare) list(ctx context.Context, first apiproxy.Request) error {
	for next := first; ; {
		page, err := b.send(ctx, &next)
		token := continueToken.Find(page)
		if err != nil || token == nil {
			return err
		}
		next.URI = first.URI + "&continue=" + string(token)
	}
}
