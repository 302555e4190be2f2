package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func object(name, stackSet string) any {
	u := &unstructured.Unstructured{}
	u.SetNamespace("shop")
	u.SetName(name)
	u.SetLabels(map[string]string{v1.LabelStackSet: stackSet})
	return u
}

// shown lists each application with the Stacks that exist.
func shown(f *Fleet) string {
	summaries, read, err := f.Summaries()
	slices.SortFunc(summaries, func(x, y *view.Summary) int { return cmp.Compare(x.Name, y.Name) })
	words := []string{fmt.Sprint(read, " ", err)}
	for _, s := range summaries {
		words = append(words, " "+s.Name+":")
		for _, stack := range s.Stacks {
			if stack.Message != "it has not been created yet" {
				words = append(words, stack.Name)
			}
		}
	}
	return strings.Join(words, "")
}

func TestAFleetFollowsItsWatches(t *testing.T) {
	f := newFleet(&Client{warn: func(text string) { t.Error(text) }})
	fail := func(err error) func() error {
		return func() error {
			f.stacks.noteOutcome(err)
			return nil
		}
	}
	sets := []any{object("a", ""), object("b", "")}
	for _, event := range []struct {
		name   string
		happen func() error
		want   string
		wakesA bool
	}{
		{"one kind is listed", func() error { return f.sets.Replace(sets, "") }, "false <nil>", true},
		{"both are", func() error { return f.stacks.Replace(nil, "") }, "true <nil> a: b:", false},
		{"a new Stack", func() error { return f.stacks.Add(object("x", "a")) }, "true <nil> a:x b:", true},
		{"another's", func() error { return f.stacks.Add(object("y", "b")) }, "true <nil> a:x b:y", false},
		{"a new label", func() error { return f.stacks.Update(object("x", "b")) }, "true <nil> a: b:xy", true},
		{"a deletion", func() error { return f.stacks.Delete(object("y", "")) }, "true <nil> a: b:x", false},
		{"an outage", fail(errors.New("down")), "true down a: b:x", true},
		{"its end", fail(nil), "true <nil> a: b:x", true},
		{"a list that lacks one", func() error { return f.sets.Replace(sets[1:], "") }, "true <nil> b:x", true},
	} {
		anyChanged, aChanged := f.Changed(AnyApp), f.Changed(types.NamespacedName{Namespace: "shop", Name: "a"})
		if err := event.happen(); err != nil {
			t.Fatal(err)
		}
		if got := shown(f); got != event.want {
			t.Errorf("%s: got %q, want %q", event.name, got, event.want)
		}
		if !closed(anyChanged) || closed(aChanged) != event.wakesA {
			t.Errorf("%s: woke the fleet: %v, and a: %v", event.name, closed(anyChanged), closed(aChanged))
		}
	}
}

func closed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
