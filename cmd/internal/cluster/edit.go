package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Patch is a JSON merge patch for a StackSet. It has a field for each thing that the tools may change.
type Patch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Spec struct {
		Traffic []v1.DesiredTraffic `json:"traffic,omitempty"`
		Release removal             `json:"release,omitzero"`
	} `json:"spec,omitzero"`
}

// removal is a field of a merge patch. If true, it is written as null, which removes the field from the object.
type removal bool

func (removal) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

func retryOnConflict(attempt func() error) error {
	backoff := wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.6, Jitter: 1}
	return retry.RetryOnConflict(backoff, attempt)
}

// Edit sends the patch that decide returns, if any, and returns the application after that write.
// The patch applies only to the version that decide saw. After a conflict, decide is asked again.
func (c *Client) Edit(ctx context.Context, name string, decide func(*view.App) (*Patch, error)) (*view.App, error) {
	var a *view.App
	err := retryOnConflict(func() (err error) {
		a, err = c.Get(ctx, name)
		if err != nil {
			return err
		}
		patch, err := decide(a)
		if err != nil || patch == nil {
			return err
		}
		patch.Metadata.ResourceVersion = a.Set.ResourceVersion
		body, err := json.Marshal(patch)
		if err != nil {
			return err
		}
		patched, err := c.stackSets(c.namespace).Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		if err != nil {
			return fmt.Errorf("cannot change StackSet %s: %w", name, err)
		}
		a.Update(c.decodeStackSet(patched))
		return nil
	})
	return a, err
}

// SetTraffic writes the shares that shift computes to spec.traffic. It writes nothing if spec.traffic has them already.
func (c *Client) SetTraffic(
	ctx context.Context, name string, shift func(*view.App) (view.Shares, error),
) (*view.App, error) {
	var dropped []string
	a, err := c.Edit(ctx, name, func(a *view.App) (*Patch, error) {
		shares, err := shift(a)
		if err != nil {
			return nil, err
		}
		dropped = a.UnknownNames()
		entries, changed := steer.Entries(a, shares)
		if !changed {
			return nil, nil
		}
		patch := &Patch{}
		patch.Spec.Traffic = entries
		return patch, nil
	})
	if err == nil && len(dropped) > 0 {
		c.warn(fmt.Sprintf("removed %q from spec.traffic, as the StackSet has no such Stack", dropped))
	}
	if err == nil && a.Set.Spec.Release != nil {
		c.warn("this overrides the release and pauses it: resume hands the weights back")
	}
	return a, err
}

// EndRelease removes spec.release and, in the same write, puts the actual weights into spec.traffic.
func (c *Client) EndRelease(ctx context.Context, name string) (handback steer.Handback, err error) {
	_, err = c.Edit(ctx, name, func(a *view.App) (*Patch, error) {
		handback = steer.NewHandback(a)
		if handback.Release != steer.ReleasePresent {
			return nil, nil
		}
		patch := &Patch{}
		patch.Spec.Release = removal(true)
		patch.Spec.Traffic = handback.Traffic
		handback.Release = steer.ReleaseEnding
		return patch, nil
	})
	return handback, err
}
