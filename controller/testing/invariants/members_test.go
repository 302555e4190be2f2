package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestRemovalOrder(t *testing.T) {
	runGroups(t, map[string]scenario{
		"in order": {play: func(c *cluster) {
			c.unlabel(10 * time.Second)
			c.we.delete(member(1, 0), member(1, 1))
		}},
		"with the label on": {want: "RemovalOrder: has the serving label", play: func(c *cluster) {
			c.we.store(scaleTo(1))
			c.we.delete(member(1, 0))
		}},
		"too soon": {want: "RemovalOrder: 9s after its serving label", play: func(c *cluster) {
			c.unlabel(9 * time.Second)
			c.we.delete(member(1, 0))
		}},
		"a worker while the leader is exiting": {want: "RemovalOrder: g-1-0, which has not exited", play: func(c *cluster) {
			c.unlabel(10 * time.Second)
			c.we.put(member(1, 0, func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} }))
			c.we.delete(member(1, 1))
		}},
	})
}

func TestRestartRecord(t *testing.T) {
	comeBackAfter := func(wait time.Duration) func(*cluster) {
		return func(c *cluster) {
			c.restart(10 * time.Second)
			c.we.delete(member(1, 1), member(1, 0))
			c.wait(wait)
			c.we.put(member(1, 0))
		}
	}
	runGroups(t, map[string]scenario{
		"stored, made and waited for": {play: comeBackAfter(10 * time.Second)},
		"not waited for":              {want: "RestartRecord: 1s of its back-off left", play: comeBackAfter(9 * time.Second)},
		"not stored": {
			want: "RestartRecord: breaks up group 1",
			play: func(c *cluster) { c.we.delete(member(1, 1)) },
		},
		"a lost leader, not stored": {want: "RestartRecord: replaces the leader of group 1", play: func(c *cluster) {
			c.they.delete(member(1, 0), member(1, 1))
			c.we.put(member(1, 0))
		}},
		"the back-off doubles": {play: func(c *cluster) { c.failTwice(time.Minute, 20*time.Second) }},
		"it does not": {
			want: "RestartRecord: where 20s is due",
			play: func(c *cluster) { c.failTwice(time.Minute, 10*time.Second) },
		},
		"it is reset by a stable run": {play: func(c *cluster) { c.failTwice(10*time.Minute, 10*time.Second) }},
		"it is forgotten": {want: "RestartRecord: rewrites the last restart", play: func(c *cluster) {
			c.restart(10 * time.Second)
			c.we.store(func(s *v1.GroupsStatus) { s.Groups[1].LastRestart = nil })
		}},
	})
}

func TestClaimKept(t *testing.T) {
	deleting := func(group int, before func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.they.configure(
				v1.Group{PersistentVolumeClaimRetentionPolicy: &v1.ClaimRetentionPolicy{WhenScaled: v1.ClaimDelete}},
			)
			c.they.put(claim(group))
			before(c)
			c.we.delete(claim(group))
		}
	}
	scaleAway := func(c *cluster) {
		c.unlabel(time.Minute)
		c.we.delete(member(1, 0), member(1, 1))
	}
	runGroups(t, map[string]scenario{
		"scaled away":     {play: deleting(1, scaleAway)},
		"before its pods": {want: "ClaimKept: still has pods", play: deleting(1, func(c *cluster) { c.unlabel(0) })},
		"in a restart": {
			want: "ClaimKept: not scaled away",
			play: deleting(1, func(c *cluster) { c.restart(10 * time.Second) }),
		},
		"of a surge group": {want: "ClaimKept: not scaled away", play: deleting(2, func(*cluster) {})},
		"under Retain": {want: "ClaimKept: to be retained", play: func(c *cluster) {
			scaleAway(c)
			c.we.delete(claim(1))
		}},
	})
}
