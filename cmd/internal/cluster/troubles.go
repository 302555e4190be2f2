package cluster

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
	"github.com/stackshift-io/stackshift/core/view"
)

// mostExamined is how many pods of a Stack are read to find out why some are not ready.
const mostExamined = 500

// examinePods reads the pods of the Stacks whose statuses do not say why they are short. It returns nil if
// there are none or their pods cannot be listed, and the application is then shown as the controller has it.
func (c *Client) examinePods(ctx context.Context, a *view.App) view.Troubles {
	var troubles view.Troubles
	clock := model.NewClock(time.Now())
	for _, stack := range a.Unexplained() {
		list, err := c.pods().List(ctx, metav1.ListOptions{LabelSelector: stack.Status.LabelSelector, Limit: mostExamined})
		if err != nil {
			break
		}
		if troubles == nil {
			troubles = view.Troubles{}
		}
		for i := range list.Items {
			troubles[stack.UID] = troubles[stack.UID].Or(podstatus.Examine(c.decodePod(&list.Items[i]), clock))
		}
	}
	return troubles
}
