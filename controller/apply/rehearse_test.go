package apply_test

import (
	"context"
	"strings"
	"testing"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// rehearsingAPI answers a rehearsal with a given object.
type rehearsingAPI struct {
	*scriptedAPI
	stored model.Object
}

func (r rehearsingAPI) Rehearse(ctx context.Context, key model.Key, patch []byte) (model.Object, error) {
	_, err := r.scriptedAPI.Rehearse(ctx, key, patch)
	return r.stored, err
}

func TestARehearsalGuardsTheWrite(t *testing.T) {
	type spec = gwv1.HTTPRouteSpec
	mirror := func(s *spec) *gwv1.HTTPRequestMirrorFilter { return s.Rules[1].Filters[0].RequestMirror }
	for name, test := range map[string]struct {
		server  func(*spec)
		failure error
		cause   change.Cause
		words   string
	}{
		"all is kept": {server: func(*spec) {}},
		"defaults are added": {
			server: func(s *spec) {
				s.Rules[0].Matches = []gwv1.HTTPRouteMatch{{}}
				s.Rules = append(s.Rules, s.Rules[0])
			},
		},
		"a field is pruned": {
			server: func(s *spec) { mirror(s).Percent = nil },
			cause:  change.Rejected,
			words:  "drop spec.rules[1].filters[0].requestMirror.percent: update the CRD of HTTPRoute",
		},
		"a list is pruned": {
			server: func(s *spec) { s.Rules[1].Filters = nil },
			cause:  change.Rejected,
			words:  "drop spec.rules[1].filters:",
		},
		"a list is cut short": {
			server: func(s *spec) { s.Rules = s.Rules[:1] },
			cause:  change.Rejected,
			words:  "drop spec.rules[1]:",
		},
		"it is forbidden": {
			server:  func(*spec) {},
			failure: errForbidden,
			cause:   change.Rejected,
			words:   "denied",
		},
		"the route has moved": {
			server:  func(*spec) {},
			failure: errConflict,
			cause:   change.Stale,
			words:   "modified",
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := &gwv1.HTTPRoute{ObjectMeta: stack("app", plannedVersion).ObjectMeta}
			want := live.DeepCopy()
			filter := gwv1.HTTPRouteFilter{RequestMirror: &gwv1.HTTPRequestMirrorFilter{Percent: new(int32(10))}}
			want.Spec.Rules = []gwv1.HTTPRouteRule{{}, {Filters: []gwv1.HTTPRouteFilter{filter}}}
			stored := want.DeepCopy()
			test.server(&stored.Spec)
			f := newFixture(map[string][]error{"rehearse app": {test.failure}})
			f.API = rehearsingAPI{f.api, stored}

			outcome := f.Apply(
				t.Context(),
				[]change.Write{{Verb: change.Update, Live: live, Want: want, Handling: change.Handling{Rehearse: true}}},
			)[0]
			if test.cause == "" {
				wantAll(t, "results", []change.Result{outcome.Result}, change.Applied)
				wantAll(t, "calls", f.api.calls, "rehearse app", "patch app")
				wantAll(t, "patches", f.api.details[1:], f.api.details[0])
				return
			}
			wantAll(t, "calls", f.api.calls, "rehearse app")
			if outcome.Result != change.Refused || outcome.Cause != test.cause || !strings.Contains(outcome.Error, test.words) {
				t.Errorf("got %+v, want a refusal as %s with %q", outcome, test.cause, test.words)
			}
		})
	}
}
