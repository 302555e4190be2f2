package scenarios

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// inbox is a receiver that fails at random, but never three times for one message, which keeps the back-off short.
// Its failures repeat the request's secrets.
type inbox struct {
	mutex    sync.Mutex
	random   *rand.Rand
	failures int
	closed   bool
	// caught, if set, is closed when the next message is kept, and that message gets no reply.
	caught chan struct{}
	bodies []string
}

func newInbox(seed uint64) *inbox { return &inbox{random: rand.New(rand.NewPCG(seed, 0))} }

func (i *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if body, err := io.ReadAll(r.Body); err == nil {
		i.take(string(body))(w, r)
	}
}

// take keeps a message or not, and returns the reply.
func (i *inbox) take(body string) http.HandlerFunc {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	refuse := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.RequestURI+r.Header.Get("Authorization"), status)
		}
	}
	switch {
	case i.closed:
		return refuse(http.StatusServiceUnavailable)
	case i.caught != nil:
		i.bodies = append(i.bodies, body)
		close(i.caught)
		i.caught = nil
		return func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	case i.failures < 2 && i.random.IntN(5) < 2:
		i.failures++
		if status := []int{0, 0, 400, 401, 429, 500}[i.random.IntN(6)]; status != 0 {
			return refuse(status)
		}
		i.bodies = append(i.bodies, body)
		return func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	}
	// PagerDuty's resolves only begin a message, and a failure after them has the whole of it tried again.
	if !strings.Contains(body, `"event_action":"resolve"`) {
		i.failures = 0
	}
	i.bodies = append(i.bodies, body)
	reply := fmt.Sprintf(`{"ok": true, "ts": "1.%d"}`, len(i.bodies)-1)
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }
}

func (i *inbox) close() {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.closed = true
}

// catchNext opens the inbox, and returns a channel that is closed once a message has arrived and waits for its reply.
func (i *inbox) catchNext() <-chan struct{} {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.closed, i.caught = false, make(chan struct{})
	return i.caught
}

// arrivals returns all that an inbox has kept, with the repeats.
func arrivals[T any](t *testing.T, i *inbox) []T {
	t.Helper()
	i.mutex.Lock()
	bodies := slices.Clone(i.bodies)
	i.mutex.Unlock()
	messages := make([]T, len(bodies))
	for n, body := range bodies {
		assert.NoError(t, json.Unmarshal([]byte(body), &messages[n]))
	}
	return messages
}
