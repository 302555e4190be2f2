package display

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/view"
	"github.com/stackshift-io/stackshift/core/workload"
)

func readyGroups(count int32) (groups []workload.UnitSummary) {
	for index := range count {
		groups = append(
			groups,
			workload.UnitSummary{Index: index, Revision: "old", Phase: "Ready", Members: &workload.Members{Size: 8, Ready: 8}},
		)
	}
	return groups
}

func treeOf(groups []workload.UnitSummary, unread string) string {
	ready := view.Health{State: view.Ready}
	return Tree(view.Summary{Name: "llm", Health: ready, PodsUnread: unread, Stacks: []view.StackSummary{
		{Name: "llm-v1", DesiredReplicas: 3, ReadyReplicas: 2, Unit: "groups", Units: groups, Health: ready},
	}}, false)
}

func TestGroupsWithNothingToNoteShareARow(t *testing.T) {
	groups := readyGroups(100)
	groups[3].Phase = "Starting"
	groups[3].Members = &workload.Members{Size: 8, Ready: 1, NotReady: strings.Fields("a b c d e f"), Missing: 1}
	groups[5].Phase, groups[5].Restarts, groups[5].Message = "Restarting", 2, "g is stuck"
	groups[5].Members = &workload.Members{Size: 8, NotReady: []string{"g"}, Missing: 7}
	groups[5].LastRestart = &workload.Restart{
		At: metav1.Unix(0, 0), Cause: "pod h was deleted", NextAttempt: new(metav1.Unix(20, 0)),
	}
	groups[98].Revision, groups[99].Revision = "new", "new"
	equal(t, treeOf(groups, ""), `
llm  Ready
└─ llm-v1  ····················  0%  2/3 groups  Ready
     GROUPS      REVISION  PHASE       PODS READY
     0-2,4,6-97  old       Ready       768/768
     3           old       Starting    1/8, 1 missing
       not ready: a, b, c, d and 2 more
     5           old       Restarting  0/8, 7 missing
       g is stuck
       not ready: g
       restart 2 at 1970-01-01T00:00:00Z: pod h was deleted
       next attempt at 1970-01-01T00:00:20Z
     98-99       new       Ready       16/16
`)
}

func TestManyTroubledGroupsStayShortAndShowTheWorst(t *testing.T) {
	groups := readyGroups(1000)
	for i := 1; i < len(groups); i += 2 {
		groups[i].Phase, groups[i].Members = "Starting", &workload.Members{Size: 8, Ready: 7, NotReady: []string{"slow"}}
	}
	groups[999].Message = "a pod is stuck"
	groups[997].LastRestart = &workload.Restart{Cause: "a pod was lost"}
	text := treeOf(groups, "")
	for _, part := range []string{
		"a pod is stuck", "a pod was lost", " 0,2,4,6 and 496 more ", " 13,15,17,19 and 488 more ", "details of 492 more",
	} {
		if !strings.Contains(text, part) || strings.Count(text, "\n") > 24 {
			t.Errorf("want %q in at most 24 lines:\n%s", part, text)
		}
	}
}

func TestGroupsWithoutTheirPods(t *testing.T) {
	equal(t, treeOf([]workload.UnitSummary{{Revision: "old", Phase: "Starting"}}, "you may not list pods"), `
llm  Ready
└─ llm-v1  ····················  0%  2/3 groups  Ready
     GROUPS  REVISION  PHASE
     0       old       Starting

The members of groups are not shown: you may not list pods
`)
}
