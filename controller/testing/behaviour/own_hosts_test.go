package behaviour_test

import (
	"testing"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router"
)

// ownHosts returns the hosts of the routes that are named after v2.
func (f *fixture) ownHosts() (hosts []string) {
	for _, obj := range f.All() {
		if of := builtin.Kinds().Info(model.KindOf(obj)).Hosts; of != nil && obj.GetName() == "app-v2" {
			hosts = append(hosts, of(obj)...)
		}
	}
	return hosts
}

// restartWithNamespacedHosts fails if anything but the Stacks' own routes is written.
func (f *fixture) restartWithNamespacedHosts(on bool) {
	f.t.Helper()
	f.Options.Flags.Turn(router.FlagNamespacedHosts, on)
	f.Restart()
	sent := len(f.Sent)
	f.settle()
	for _, write := range f.Sent[sent:] {
		key := write.Key()
		if builtin.Kinds().Info(key.Kind).Hosts == nil || f.All().Get(model.KindStack, key.Name) == nil {
			f.t.Errorf("the flag made the controller %s %s", write.Verb, key)
		}
	}
}

func TestNamespacedHostsCanBeTurnedOnAndOff(t *testing.T) {
	plain, namespaced := []string{"app-v2.example.org"}, []string{"app-v2.default.example.org"}
	for name, via := range map[string]sim.Option{
		"Ingress": sim.ViaIngress, "RouteGroup": sim.ViaRouteGroup, "HTTPRoute": sim.ViaGateway,
	} {
		t.Run(name, func(t *testing.T) {
			f := midRelease(t, via)
			f.restartWithNamespacedHosts(true)
			wantEqual(t, "hosts in the release", f.ownHosts(), append(namespaced, plain...))
			f.command(release.Promote, "v2")
			f.wantStable("v2")
			wantEqual(t, "hosts after it", f.ownHosts(), namespaced)
			f.restartWithNamespacedHosts(false)
			wantEqual(t, "hosts without the flag", f.ownHosts(), plain)
		})
	}
	t.Run("inherited", func(t *testing.T) {
		f := deploy(t, sim.Version("v2"))
		f.inherit()
		f.restartWithNamespacedHosts(true)
		wantEqual(t, "hosts", f.ownHosts(), namespaced)
	})
}

func TestAnAnalysisIsToldTheStacksOwnHosts(t *testing.T) {
	for name, via := range map[string]sim.Option{"Ingress": sim.ViaIngress, "HTTPRoute": sim.ViaGateway} {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, watched, via)
			host := func(run string) string { return f.experiment(run).Status.Values["candidate.host"] }
			wantEqual(t, "the host", host(backgroundRun), "app-v2.example.org")
			f.Options.Flags.Turn(router.FlagNamespacedHosts, true)
			f.change(sim.Version("v3"))
			wantEqual(t, "the host with the flag", host(f.Release().BackgroundRun.Experiment), "app-v3.default.example.org")
		})
	}
}
