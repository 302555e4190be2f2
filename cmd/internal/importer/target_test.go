package importer

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

func TestAWholeNamespace(t *testing.T) {
	var documents []document.Document
	for _, name := range []string{"bluegreen", "deployment", "flagger", "kruise", "worker"} {
		documents = append(documents, sample(t, name)...)
	}
	documents = append(documents, sample(t, "bluegreen", "cart", "basket", "name: cart, s", "name: basket, s",
		"activeService: cart", "activeService: basket", "name: cart}", "name: basket}", "{app: cart}", "{app: basket}",
		"{app: cart}", "{app: basket}")[:2]...)
	documents = append(documents, sample(t, "flagger-gateway", "kind: Deployment, n", "kind: DaemonSet, n")[0])
	want := []string{
		"Canary/news", "Deployment/web", "Rollout/basket", "Rollout/cart", "Rollout/mailer", "Rollout/maps-release",
	}

	for name, source := range map[string]*Source{"files": FromFiles(documents), "cluster": clusterOf(documents)} {
		batch := must(Import(source, Options{Version: "v1"}))
		var got []string
		for _, result := range batch.Results {
			got = append(got, result.From)
		}
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		text := must(batch.Manifest())
		if !strings.Contains(text, "Canary/quiz: it names no Deployment or CloneSet") {
			t.Errorf("%s: the Canary of a DaemonSet is not listed in\n%s", name, text)
		}
		if n := strings.Count(text, "\n  name: latency\n"); n != 1 {
			t.Errorf("%s: the template that two Rollouts use is printed %d times", name, n)
		}
		if n := len(must(document.Parse("output", strings.NewReader(text)))); n != len(want)+2 {
			t.Errorf("%s: there are %d documents, want the StackSets and two templates", name, n)
		}
	}
	_, err := convert(documents, Options{Name: "one"})
	if err == nil || !strings.Contains(err.Error(), "--name is for one") {
		t.Errorf("one name for all: %v", err)
	}
}

// clusterOf serves documents as a cluster would to a user who may not list some kinds.
func clusterOf(documents []document.Document, forbidden ...*Kind) *Source {
	return &Source{objects: map[*Kind][]*object{}, list: func(kind *Kind) ([]document.Document, error) {
		if slices.Contains(forbidden, kind) {
			return nil, apierrors.NewForbidden(schema.GroupResource{Resource: kind.plural}, "", errors.New("no right"))
		}
		return slices.DeleteFunc(slices.Clone(documents), func(d document.Document) bool { return kindOf(d) != kind }), nil
	}}
}

func TestEitherNameOfAnApplicationImportsIt(t *testing.T) {
	for name, targets := range map[string][]string{
		"flagger": {"canary/news", "canaries.flagger.app/news", "deploy/news"},
		"kruise":  {"rollout/maps-release", "rollouts.rollouts.kruise.io/maps-release", "deployment/maps"},
	} {
		want := must(convert(sample(t, name), Options{}))
		for _, target := range targets {
			got := must(convert(sample(t, name), Options{Target: must(ParseTarget(target))}))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s: %s", target, diff)
			}
		}
	}
	_, err := convert(sample(t, "flagger")[:1], Options{Target: must(ParseTarget("canary/news"))})
	if err == nil || !strings.Contains(err.Error(), "spec.targetRef: names no Deployment") {
		t.Errorf("a Canary alone: %v", err)
	}
}

func TestAKindThatMayNotBeListed(t *testing.T) {
	options := Options{Target: must(ParseTarget("deployment/web")), Version: "v1"}
	text := must(must(Import(clusterOf(sample(t, "deployment"), budgets, canaries), options)).Manifest())
	if !strings.Contains(text, "You may not list canaries.flagger.app, poddisruptionbudgets.policy") {
		t.Errorf("nothing says what was not seen in\n%s", text)
	}
	if _, err := Import(clusterOf(sample(t, "deployment"), ingresses), options); !apierrors.IsForbidden(err) {
		t.Errorf("without Ingresses: %v", err)
	}
}

func TestAServiceOfTwoWorkloadsIsNotTakenOver(t *testing.T) {
	second := sample(t, "httproute", "name: api}", "name: api-spot}")[0]
	batch := must(Import(FromFiles(append(sample(t, "httproute"), second)), Options{Version: "v1"}))
	for _, result := range batch.Results {
		if spec := result.StackSet.Spec; spec.Service != nil || spec.HTTPRoute != nil {
			t.Errorf("%s takes the requests of the other", result.From)
		}
	}
	if len(batch.Results) != 2 {
		t.Errorf("there are %d results", len(batch.Results))
	}
}
