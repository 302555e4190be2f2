package snapshot

import (
	"maps"
	"slices"
	"testing"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCacheTellsWhomAChangeConcerns(t *testing.T) {
	route := ingress("route", "3", "a")
	handedOver := stackSet("a")
	handedOver.Annotations = map[string]string{v1.AnnotationController: "other"}
	for name, test := range map[string]struct {
		change func(*Cache)
		want   heard
	}{
		"owned object changes":      {put(ingress("route", "4", "a")), heard{"a": Changed}},
		"owned object goes":         {remove(route), heard{"a": Changed}},
		"object changes hands":      {put(ingress("route", "4", "b")), heard{"a": Changed, "b": Changed}},
		"object is orphaned":        {put(ingress("route", "4", "")), heard{"a": Changed}},
		"foreign object comes":      {put(ingress("unrelated", "4", "")), heard{}},
		"a Stack's name is taken":   {put(ingress("b-v1-traffic-segment", "4", "")), heard{"b": Changed}},
		"StackSet comes":            {put(stackSet("c")), heard{"c": Routine}},
		"StackSet goes":             {remove(stackSet("b")), heard{"b": Changed}},
		"StackSet is handed over":   {put(handedOver), heard{"a": Changed}},
		"list shows nothing new":    {relist(skipper.KindIngress, ingress("route", "3", "a")), heard{}},
		"list shows a missed edit":  {relist(skipper.KindIngress, ingress("route", "8", "a")), heard{"a": Changed}},
		"list shows a missed death": {relist(skipper.KindIngress), heard{"a": Changed}},
		"bookmark":                  {func(c *Cache) { c.Advance(skipper.KindIngress, "9") }, heard{}},
	} {
		t.Run(name, func(t *testing.T) {
			cache, told := twoStackSets()
			cache.Put(route)
			clear(told)
			test.change(cache)
			if !maps.Equal(told, test.want) {
				t.Errorf("told %v, want %v", told, test.want)
			}
		})
	}
}

func TestUrgencyOfAnEdit(t *testing.T) {
	switchTraffic := func(set *v1.StackSet) { set.Spec.Traffic = []v1.DesiredTraffic{{StackName: "a-v2", Weight: 100}} }
	newVersion := func(set *v1.StackSet) { set.Spec.StackTemplate.Spec.Version = "v3" }
	both := func(set *v1.StackSet) {
		newVersion(set)
		switchTraffic(set)
	}
	statusOnly := func(set *v1.StackSet) {
		set.Generation = 0
		set.Status.ReadyStacks = 1
	}
	for name, test := range map[string]struct {
		stacks int32
		edit   func(*v1.StackSet)
		want   Urgency
	}{
		"switch":                  {2, switchTraffic, Edited},
		"other field":             {2, func(set *v1.StackSet) { set.Spec.MinReadyPercent = 50 }, Edited},
		"new version":             {2, newVersion, Routine},
		"scale":                   {2, func(set *v1.StackSet) { set.Spec.Replicas = new(int32(3)) }, Changed},
		"new version with switch": {2, both, Edited},
		"first weights":           {0, switchTraffic, Changed},
		"status only":             {2, statusOnly, Changed},
	} {
		was := stackSet("a")
		was.Status.Stacks = test.stacks
		set := was.DeepCopy()
		set.Generation++
		test.edit(set)
		if got := urgencyOf(was, set); got != test.want {
			t.Errorf("%s: urgency %d, want %d", name, got, test.want)
		}
	}
}

func TestCacheLeavesAContainerAsItWasHandedOut(t *testing.T) {
	cache, _ := twoStackSets()
	first := ingress("route", "3", "a")
	cache.Put(first)
	before := requireView(t, cache, &Barrier{}, nil)
	cache.Put(ingress("route", "4", "a"))
	cache.Put(ingress("another", "5", "a"))
	if owned := before.Stacks[0].Owned; len(owned) != 1 || owned[0] != model.Object(first) {
		t.Errorf("the earlier container now holds %v", owned)
	}
	if owned := requireView(t, cache, &Barrier{}, nil).Stacks[0].Owned; len(owned) != 2 {
		t.Errorf("the later container holds %v, want both Ingresses", owned)
	}
}

func TestCacheKnowsAStackSetByItsUID(t *testing.T) {
	cache, _ := twoStackSets()
	namesake := stackSet("a")
	namesake.UID = "second"
	cache.Put(namesake)
	requireView(t, cache, &Barrier{}, ErrGone)
	container, err := cache.Container(model.OwnerOf(namesake), &Barrier{})
	if err != nil || len(container.Stacks) != 0 {
		t.Errorf("the namesake has %v and the error %v, want no Stacks", container, err)
	}
}

func TestCacheLeavesOutTheStackSetsOfOtherControllers(t *testing.T) {
	cache, _ := twoStackSets()
	other := stackSet("a")
	other.Annotations = map[string]string{v1.AnnotationController: "other"}
	cache.Put(other)
	requireView(t, cache, &Barrier{}, ErrGone)
	if owners := cache.Owners(); !slices.Equal(owners, []model.Owner{model.OwnerOf(stackSet("b"))}) {
		t.Errorf("the owners are %v, want only b", owners)
	}
}
