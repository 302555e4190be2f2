package display

import (
	"regexp"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func experimenting() view.Summary {
	ready := view.Health{State: view.Ready}
	return view.Summary{
		Name: "shop", Version: "v2", Created: switching.Created, Health: ready,
		Stacks: []view.StackSummary{{Name: "shop-v1", Version: "v1", DesiredWeight: 95, ActualWeight: 95, Health: ready}},
		Arms: []view.ArmSummary{
			{Arm: "canary", StackSummary: view.StackSummary{Name: "shop-x", DesiredWeight: 5, ActualWeight: 5, Health: ready}},
			{Arm: "dark", StackSummary: view.StackSummary{Name: "shop-y", Health: ready}},
		},
	}
}

func TestTreeWithRuns(t *testing.T) {
	summary := experimenting()
	summary.Release = &view.ReleaseSummary{Phase: v1.PhaseAborted, Attempt: 1, Stable: "shop-v1", Runs: []view.RunSummary{
		{
			Experiment: "one", Phase: v1.VerdictInconclusive, Background: true, Overridden: true, Message: "no data",
			Unread: "you may not",
		},
		{
			Experiment: "two", Phase: v1.VerdictFailed, Message: "slo/errors: too many",
			Arms: []view.RunArm{{Name: "canary", Stack: "shop-x"}}, Metrics: []view.MetricSummary{
				{Template: "slo", Name: "errors", Phase: v1.VerdictFailed, Message: "too many", Measurements: []v1.Measurement{
					{Verdict: v1.VerdictSuccessful, Value: "too old"},
					{Verdict: v1.VerdictNoData},
					{Verdict: v1.VerdictSuccessful, Value: "1234567"},
					{Verdict: v1.VerdictInconclusive, Value: "true"},
					{Verdict: v1.VerdictError},
					{Verdict: v1.VerdictFailed, Value: "0.21428571"},
				}},
				{
					Template: "slo", Name: "p99", Phase: v1.VerdictCancelled, DryRun: true,
					Measurements: []v1.Measurement{{Verdict: v1.VerdictError, Message: "status 503"}},
				},
				{Template: "slo", Name: "late", Phase: v1.VerdictPending},
			},
		},
	}}
	const want = `
shop  Ready
├─ shop-v1     ███████████████████·  95%  0/0 pods  Ready
├─ arm canary  █···················  5%   0/0 pods  Ready
└─ arm dark    ····················  0%   0/0 pods  Ready

Release  Aborted  attempt 1, stable shop-v1

Run  Inconclusive  one, beside all steps, overridden by approve
  no data
  its metrics are not shown, as you may not

Run  Failed  two
  arm canary: shop-x
  slo/errors         Failed     ·  ✓ 1234567  ? true  !  ✗ 0.2143
    too many
  slo/p99 (dry run)  Cancelled  !
    status 503
  slo/late           Pending
`
	equal(t, Tree(summary, false), want)
	equal(t, regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(Tree(summary, true), ""), want)
}

func TestTablesTellOfArmsWithWeight(t *testing.T) {
	equal(t, List([]view.Summary{experimenting()}, false, time.Unix(1030, 0)), `
NAME   VERSION   STACKS   TRAFFIC                STATE   AGE
shop   v2        1        v1=95%,arm:canary=5%   Ready   30s
`)
	equal(t, ArmsNote(experimenting()), "the arms of an experiment have the rest of the actual traffic: canary=5%")
	equal(t, ArmsNote(switching), "")
}
