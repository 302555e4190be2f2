package endpoint

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// issuer numbers its credentials by the fetch, and takes a second for each.
type issuer struct {
	lifetime time.Duration
	fetches  atomic.Int32
	down     atomic.Bool
}

func (i *issuer) fetch(context.Context) (int32, time.Time, error) {
	number := i.fetches.Add(1)
	time.Sleep(time.Second)
	switch {
	case i.down.Load():
		return 0, time.Time{}, errors.New("down")
	case i.lifetime == 0:
		return number, time.Time{}, nil
	}
	return number, time.Now().Add(i.lifetime), nil
}

func TestALeaseIsRenewedBeforeItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lease[int32]
		from := &issuer{lifetime: time.Hour}
		for i, step := range []struct {
			after         time.Duration
			down          bool
			want, fetches int32
		}{
			{0, true, 0, 1},
			{0, false, 2, 2},
			{44 * time.Minute, false, 2, 2},
			{2 * time.Minute, true, 2, 3}, // The renewal fails, and the old one still serves.
			{time.Minute, false, 2, 4},
			{time.Minute, false, 4, 4},
			{59*time.Minute - 20*time.Second, true, 0, 5}, // It is about to expire.
		} {
			time.Sleep(step.after)
			from.down.Store(step.down)
			have, err := l.get(t.Context(), "", from.fetch)
			synctest.Wait()
			if have != step.want || (err != nil) != (step.want == 0) || from.fetches.Load() != step.fetches {
				t.Errorf("step %d gives %d, %v after %d fetches, want %+v", i, have, err, from.fetches.Load(), step)
			}
		}
	})
}

func TestALeaseWithoutAnEndIsNotKeptForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lease[int32]
		from := &issuer{}
		for _, want := range []int32{1, 1, 2} {
			if have, _ := l.get(t.Context(), "", from.fetch); have != want {
				t.Errorf("has %d, want %d", have, want)
			}
			time.Sleep(defaultLifetime / 2)
		}
	})
}

func TestAFetchIsSharedAndOutlivesItsMeasurements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lease[int32]
		from := &issuer{lifetime: time.Hour}
		for range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			if _, err := l.get(ctx, "", from.fetch); err == nil {
				t.Error("a measurement waited beyond its deadline")
			}
			cancel()
		}
		if have, err := l.get(t.Context(), "", from.fetch); have != 1 {
			t.Errorf("has %d, %v: want the first fetch's", have, err)
		}
	})
}

func TestAFetchForRotatedFilesIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lease[int32]
		l.choose("old", func(context.Context) (int32, time.Time, error) {
			time.Sleep(5 * time.Second)
			return -1, time.Time{}, nil
		})
		from := &issuer{lifetime: time.Hour}
		for range 2 {
			if have, _ := l.get(t.Context(), "new", from.fetch); have != 1 {
				t.Errorf("has %d", have)
			}
			time.Sleep(time.Minute)
		}
	})
}

func TestAFetchThatHangsOrPanicsIsGivenUp(t *testing.T) {
	for want, fetch := range map[string]fetcher[int32]{
		"within 30s": func(context.Context) (int32, time.Time, error) {
			time.Sleep(time.Hour)
			return -1, time.Time{}, nil
		},
		"panicked": func(context.Context) (int32, time.Time, error) { panic(secret) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var l lease[int32]
			if _, err := l.get(t.Context(), "", fetch); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("gives %v, want %s", err, want)
			}
			if have, err := l.get(t.Context(), "", (&issuer{}).fetch); have != 1 {
				t.Errorf("the next fetch gives %d, %v", have, err)
			}
			time.Sleep(time.Hour)
		})
	}
}
