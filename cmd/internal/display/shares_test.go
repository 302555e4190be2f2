package display

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestATrueShareIsShownOnlyWhereItIsNotTheWeight(t *testing.T) {
	a := viewtest.New(view.Shares{50, 40, 10}, view.Shares{50, 40, 10}).App(nil)
	if tree := Tree(a.Summary(), false); strings.Contains(tree, "true share") {
		t.Errorf("a StackSet without shares is shown as:\n%s", tree)
	}
	a.Set.Status.Shares = []v1.PodShare{
		{StackName: a.Stacks[0].Name, Pods: 4, Share: 50},
		{StackName: a.Stacks[1].Name, Pods: 3, Share: 37.5},
		{StackName: a.Stacks[2].Name, Pods: 1, Share: 12.5},
	}

	tree := Tree(a.Summary(), false)

	if strings.Count(tree, "true share") != 2 || !strings.Contains(tree, "its true share is 12.5%") {
		t.Errorf("the shares are shown as:\n%s", tree)
	}
}
