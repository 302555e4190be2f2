package snapshot

import (
	"context"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
)

func TestBarrierHoldsUntilTheKindReachesTheWrite(t *testing.T) {
	for name, test := range map[string]struct {
		then func(*Cache)
		want error
	}{
		"nothing":                 {func(*Cache) {}, ErrBehind},
		"the earlier write":       {func(c *Cache) { c.Put(ingress("route", "9", "a")) }, ErrBehind},
		"another kind":            {func(c *Cache) { c.Advance(model.KindService, "99") }, ErrBehind},
		"a stale list":            {func(c *Cache) { c.Replace(skipper.KindIngress, nil, "9") }, ErrBehind},
		"a malformed version":     {func(c *Cache) { c.Advance(skipper.KindIngress, "z") }, ErrBehind},
		"the write":               {func(c *Cache) { c.Put(ingress("route", "10", "a")) }, nil},
		"a later foreign change":  {func(c *Cache) { c.Put(ingress("foreign", "11", "")) }, nil},
		"a later deletion":        {func(c *Cache) { c.Delete(ingress("route", "11", "a")) }, nil},
		"a later list":            {func(c *Cache) { c.Replace(skipper.KindIngress, nil, "11") }, nil},
		"a bookmark":              {func(c *Cache) { c.Advance(skipper.KindIngress, "100") }, nil},
		"the kind cannot be read": {func(c *Cache) { c.setOutage(skipper.KindIngress, model.Forbidden) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			cache, _ := twoStackSets()
			var barrier Barrier
			barrier.Require(ingress("route", "10", "a"))
			barrier.Require(ingress("route", "9", "a"))
			requireView(t, cache, &barrier, ErrBehind)
			test.then(cache)
			requireView(t, cache, &barrier, test.want)
		})
	}
}

func TestBarrierNeverPassesAWriteWithAMalformedVersion(t *testing.T) {
	for _, version := range []string{"", "0", "z"} {
		cache, _ := twoStackSets()
		cache.Advance(skipper.KindIngress, "100")
		var barrier Barrier
		barrier.Require(ingress("route", version, "a"))
		requireView(t, cache, &barrier, ErrBehind)
	}
}

func TestBarrierHoldsUntilADeletionShows(t *testing.T) {
	route := ingress("route", "3", "a")
	leaving := route.DeepCopy()
	leaving.DeletionTimestamp = &metav1.Time{}
	namesake := route.DeepCopy()
	namesake.UID = "second"
	for name, test := range map[string]struct {
		then func(*Cache)
		want error
	}{
		"a bookmark":  {func(c *Cache) { c.Advance(skipper.KindIngress, "100") }, ErrBehind},
		"gone":        {func(c *Cache) { c.Delete(route) }, nil},
		"finalizing":  {func(c *Cache) { c.Put(leaving) }, nil},
		"name reused": {func(c *Cache) { c.Put(namesake) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			cache, _ := twoStackSets()
			cache.Put(route)
			var barrier Barrier
			barrier.RequireGone(route)
			test.then(cache)
			requireView(t, cache, &barrier, test.want)
		})
	}
}

// listOf is a fake reader of one StackSet.
type listOf struct {
	Reader
	during func()
}

func (l listOf) List(_ context.Context, _ model.Kind, _ string, visit func(model.Object)) (string, error) {
	l.during()
	visit(stackSet("a"))
	return "1", nil
}

func TestListedSourceNeedsAListThatBeganAfterTheLastWrite(t *testing.T) {
	now := time.Unix(0, 0)
	writing := true
	advance := func() time.Time {
		now = now.Add(time.Second)
		return now
	}
	var barrier Barrier
	source := NewListed(Scope{
		Options: &model.Options{
			Kinds: builtin.Kinds(),
		},
		Kinds: []model.Kind{model.KindStackSet},
		Now:   advance,
		Log:   logrus.New(),
		Reader: listOf{during: func() {
			if writing {
				barrier.Touch(advance())
			}
		}},
	})
	requireView(t, source, &barrier, errNotRead)
	for _, want := range []error{ErrBehind, nil} {
		if _, err := source.Tick(t.Context()); err != nil {
			t.Fatal(err)
		}
		requireView(t, source, &barrier, want)
		writing = false
	}
}
