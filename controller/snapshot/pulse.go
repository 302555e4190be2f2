package snapshot

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

// stuckAfter is longer than any one request of a reader may take. Each has a deadline, so a reader
// that shows no sign of life for this long is stuck in this process, and only a restart can free it.
const stuckAfter = 2 * time.Minute

// pulse is the last sign of life of a goroutine that reads.
type pulse struct{ last atomic.Pointer[sign] }

type sign struct {
	kind model.Kind
	at   time.Time
}

func (p *pulse) beat(kind model.Kind) { p.last.Store(&sign{kind, time.Now()}) }

// rest says that the reader is waiting for its turn, which may take any time.
func (p *pulse) rest() { p.last.Store(nil) }

func (p *pulse) stuck() error {
	if last := p.last.Load(); last != nil && time.Since(last.at) > stuckAfter {
		return fmt.Errorf("reading the kind %s has made no progress for %s", last.kind, stuckAfter)
	}
	return nil
}
