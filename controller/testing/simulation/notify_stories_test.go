package simulation

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// flakyReceivers makes two default receivers. Each fails half of its tries, some after it has taken the message.
func flakyReceivers() Act {
	random := rand.New(rand.NewPCG(*seed, 3))
	return do(func(s *Simulation) {
		s.Receivers = model.Receivers{"chat": {Default: true}, "pager": {Default: true}}
		s.Replies = func(model.Delivery) Reply { return pick(random, Accepts, Accepts, Fails, TimesOut) }
	})
}

// telling wants each receiver to get just these notifications during the act, each given as "Occasion version".
func (a Act) telling(want ...string) Act {
	return a.checking(func(s *Simulation) error {
		received := s.Received
		s.Received = nil
		for receiver := range s.Receivers {
			got, err := distinct(received, receiver)
			if err != nil {
				return err
			}
			if !slices.Equal(got, want) {
				return fmt.Errorf("%s was told %q, want %q", receiver, got, want)
			}
		}
		return nil
	})
}

// distinct returns what a receiver has got, less the repeats. Only the latest message may be repeated, and only whole.
func distinct(received []model.Delivery, receiver string) (told []string, err error) {
	var last model.Delivery
	for _, d := range received {
		switch n := d.Notification; {
		case d.Receiver != receiver || reflect.DeepEqual(d, last):
		case n.Sequence == last.Notification.Sequence || d.ID == last.ID:
			return nil, fmt.Errorf("a repeat differs: %s got %+v, and then %+v", receiver, last, d)
		case n.Sequence < last.Notification.Sequence:
			return nil, fmt.Errorf("out of order: %s got %d after %d", receiver, n.Sequence, last.Notification.Sequence)
		default:
			told, last = append(told, fmt.Sprint(n.Occasion, " ", n.Version)), d
		}
	}
	return told, nil
}

// notifyStories has every occasion between them.
func notifyStories() map[string]story {
	ship, gate := edit(Version("v2")), v1.Step{Weight: Percent(50), Approve: true}
	gated := func() Scenario { return Scenario{flakyReceivers(), create(Releasing(gate)).telling()} }
	paused := func() Scenario { return append(gated(), ship.telling("Started v2", "Waiting v2")) }
	return map[string]story{
		"a release and its rollback": {gated(), Scenario{
			ship.telling("Started v2", "Waiting v2"),
			command(release.Approve, "v2").telling("Promoted v2"),
			command(release.Rollback, "v1").then(time.Minute).telling("RolledBack v2"),
		}},
		"a candidate dies": {paused(), Scenario{
			leaveReady("v2", 0).then(time.Hour).telling("Unhealthy v2", "Aborted v2"),
		}},
		"a third version": {paused(), Scenario{
			edit(Version("v3")).then(time.Minute).telling("Aborted v2", "Started v3", "Waiting v3"),
		}},
		"a watch fails": {Scenario{flakyReceivers(), create(Releasing(), watching), ship.telling("Started v2")}, Scenario{
			leaveReady("v2", 0).then(time.Minute).telling("Unhealthy v2", "RolledBack v2"),
		}},
		"a stall comes back": {Scenario{flakyReceivers(), create()}, Scenario{
			edit(Traffic(Split{"v9": 100})).telling("Stalled v1"),
			edit(Traffic(Split{"v1": 100})).telling(),
			edit(Traffic(Split{"v9": 100})).then(time.Hour).telling("Stalled v1"),
		}},
	}
}

// TestEveryOccasionArrivesInOrder always kills the daemon at every write. The other faults are sampled as usual.
func TestEveryOccasionArrivesInOrder(t *testing.T) {
	for name, s := range notifyStories() {
		t.Run(name+"/each crash", func(t *testing.T) {
			t.Parallel()
			if err := newTrial(t, s).eachFault(Config{}, Crash); err != nil {
				t.Errorf("with -seed %d: %v", *seed, err)
			}
		})
	}
	// These run beside the others, and so need receivers with dice of their own.
	for name, s := range notifyStories() {
		testStory(t, name, s, true)
	}
}

// TestSpoiledNotificationsAreCaught spoils the stored record, to show that each part of the check can fail.
func TestSpoiledNotificationsAreCaught(t *testing.T) {
	for want, spoil := range map[string]func(*Simulation, *v1.NotificationStatus){
		`was told ["Aborted v2" "Waiting v3"]`: func(_ *Simulation, record *v1.NotificationStatus) {
			isStart := func(n v1.Notification) bool { return n.Occasion == v1.OccasionStarted }
			record.Pending = slices.DeleteFunc(record.Pending, isStart)
		},
		"out of order": func(_ *Simulation, record *v1.NotificationStatus) {
			slices.SortFunc(record.Pending, func(a, b v1.Notification) int { return int(b.Sequence - a.Sequence) })
		},
		"a repeat differs": func(s *Simulation, record *v1.NotificationStatus) {
			if len(record.Pending) > 0 {
				record.Pending[0].Time.Time = s.Now
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			story := notifyStories()["a third version"]
			s := New(Config{Options: DefaultOptions()})
			if err := s.Play(story.stage); err != nil {
				t.Fatal(err)
			}
			s.Replies = nil
			if err := s.Fork(s.Config).Play(story.plot); err != nil {
				t.Fatalf("the sound daemon fails: %v", err)
			}
			// The first tries time out, so that there are repeats.
			s.Replies = func(model.Delivery) Reply {
				if len(s.Received) < 12 {
					return TimesOut
				}
				return Accepts
			}
			s.Admit = func(obj model.Object) error {
				if set, is := obj.(*v1.StackSet); is {
					spoil(s, set.Status.Notifications)
				}
				return nil
			}
			if err := s.Play(story.plot); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a failure with %q", err, want)
			}
		})
	}
}
