package main

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
)

const (
	frameInterval = 100 * time.Millisecond
	// The bars show the requests of this many frames, and a step that is done
	// stays on for as many, so its last frame shows the new weights alone.
	window = 30
)

// step is one change to the application, and the wait for its effect.
type step struct {
	title  string
	ship   string
	wanted split
}

func (s step) play(ctx context.Context, app application, traffic *load.Generator, screen *display) error {
	screen.begin(s.title)
	change := func() error { return app.setTraffic(ctx, s.wanted) }
	if s.ship != "" {
		change = func() error { return app.ship(ctx, s.ship) }
	}
	if err := change(); err != nil {
		return err
	}

	frames := []load.Counts{traffic.Counts()}
	framesDone := 0
	return wait.PollUntilContextCancel(ctx, frameInterval, false, func(ctx context.Context) (bool, error) {
		if framesDone > 0 {
			framesDone++
		} else if done, err := app.settled(ctx, s.wanted); err != nil {
			return false, err
		} else if done {
			framesDone = 1
		}
		total := traffic.Counts()
		frames = append(frames, total)
		last := framesDone > window
		screen.draw(frame{wanted: s.wanted, recent: total.Since(frames[max(0, len(frames)-1-window)]), total: total}, last)
		return last, nil
	})
}
