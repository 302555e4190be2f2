package notify

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
)

// moody is a receiver that fails at random, and notes each broken promise.
type moody struct {
	t *testing.T

	mutex     sync.Mutex
	random    *rand.Rand
	busy      map[string]bool
	heldUntil time.Time
	heldSince time.Time
	// got has, by StackSet, the numbers that have arrived, even if the reply was lost.
	got map[string][]int64
}

func (m *moody) answer(_ context.Context, d model.Delivery) receiver.Result {
	m.mutex.Lock()
	if now := time.Now(); m.busy[d.StackSet] || now.After(m.heldSince) && now.Before(m.heldUntil) {
		m.t.Errorf("%s is tried beside another of its StackSet, or before the end of a Retry-After", d.ID)
	}
	m.busy[d.StackSet] = true
	mood, takes := m.random.IntN(8), time.Duration(1+m.random.Int64N(int64(2*time.Second)))
	m.mutex.Unlock()
	time.Sleep(takes)

	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.busy[d.StackSet] = false
	switch mood {
	case 0, 1:
		return down
	case 2:
		m.heldSince, m.heldUntil = time.Now(), time.Now().Add(5*time.Second)
		return receiver.Result{Problem: "HTTP 429", RetryAfter: 5 * time.Second}
	}
	m.got[d.StackSet] = append(m.got[d.StackSet], d.Notification.Sequence)
	if mood == 3 {
		return receiver.Result{Problem: "the reply is lost"}
	}
	return receiver.Result{}
}

func TestEveryNotificationArrivesInOrderAtAReceiverThatFailsAtRandom(t *testing.T) {
	const owners, each = 9, 6
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &moody{t: t, random: rand.New(rand.NewPCG(seed, 0)), busy: map[string]bool{}, got: map[string][]int64{}}
				f := newFixture(t, map[string]Receiver{"ops": &fake{answer: m.answer, pace: time.Duration(seed%2) * time.Second}})
				var passes sync.WaitGroup
				for i := range owners {
					passes.Go(func() { deliverAll(f, owner("team"+strconv.Itoa(i%3), i), each) })
				}
				passes.Wait()
				expect(t, "StackSets", len(m.got), owners)
				for name, got := range m.got {
					expect(t, name, slices.Compact(got), []int64{0, 1, 2, 3, 4, 5})
				}
			})
		})
	}
}

// deliverAll plays the passes of an owner, for an hour at most.
func deliverAll(f *fixture, o model.Owner, count int64) {
	defer f.Forget(o)
	for next, deadline := int64(0), time.Now().Add(time.Hour); next < count && time.Now().Before(deadline); {
		d := model.Delivery{ID: model.NotificationID(fmt.Sprint(o.UID, "-", next)), Receiver: "ops", StackSet: string(o.UID)}
		d.Notification.Sequence = next
		f.Want(o, []model.Delivery{d})
		time.Sleep(300 * time.Millisecond)
		if slices.Contains(f.Receipts(o), delivered(d.ID)) {
			next++
		}
	}
}
