package nodes

import "sync"

type destination struct{ namespace, version, path string }

// tally counts requests as they reach pods. The zero value is ready.
type tally struct {
	mu     sync.Mutex
	counts map[destination]int
}

func (t *tally) add(to destination) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[destination]int{}
	}
	t.counts[to]++
}

func (t *tally) count(to destination) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[to]
}
