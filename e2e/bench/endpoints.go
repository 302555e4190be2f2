package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	mostEndpoints = 50
	// One in hangingEvery endpoints takes requests and never answers.
	hangingEvery = 10
)

// endpoints is the servers that analyses ask, on loopback. They note when each analysis does.
type endpoints struct {
	servers []*httptest.Server
	// of names the endpoint of each analysis.
	of               map[string]string
	healthy, hanging []string

	mutex    sync.Mutex
	arrivals map[string][]time.Time
}

func endpointName(i int) string { return fmt.Sprintf("endpoint-%02d", i) }

func startEndpoints(analyses []string) *endpoints {
	e := &endpoints{of: map[string]string{}, arrivals: map[string][]time.Time{}}
	for i, analysis := range analyses {
		at := i % mostEndpoints
		hangs := at%hangingEvery == 0
		if at == len(e.servers) {
			e.servers = append(e.servers, httptest.NewServer(e.handler(hangs)))
		}
		if e.of[analysis] = endpointName(at); hangs {
			e.hanging = append(e.hanging, analysis)
		} else {
			e.healthy = append(e.healthy, analysis)
		}
	}
	return e
}

func (e *endpoints) handler(hangs bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e.note(strings.TrimPrefix(r.URL.Path, "/"), time.Now())
		if hangs {
			<-r.Context().Done()
			return
		}
		_, _ = io.WriteString(w, `{"errorRate": 0.001}`) // The controller counts a lost reply as an error.
	}
}

func (e *endpoints) note(analysis string, at time.Time) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.arrivals[analysis] = append(e.arrivals[analysis], at)
}

// writeFile writes the file for --analysis-endpoints.
func (e *endpoints) writeFile(path string) error {
	text := []byte("endpoints:\n")
	for i, server := range e.servers {
		text = fmt.Appendf(text, "- {name: %s, url: %q}\n", endpointName(i), server.URL)
	}
	return os.WriteFile(path, text, 0o600)
}

// allAsked reports whether each of the analyses has asked that often.
func (e *endpoints) allAsked(analyses []string, times int) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return !slices.ContainsFunc(analyses, func(analysis string) bool { return len(e.arrivals[analysis]) < times })
}

// deviations returns by how much each gap between two requests of a healthy analysis missed the interval,
// early or late.
func (e *endpoints) deviations(interval time.Duration) (deviations []time.Duration) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, analysis := range e.healthy {
		arrivals := e.arrivals[analysis]
		for i := 1; i < len(arrivals); i++ {
			deviations = append(deviations, (arrivals[i].Sub(arrivals[i-1]) - interval).Abs())
		}
	}
	return deviations
}

func (e *endpoints) close() {
	for _, server := range e.servers {
		server.CloseClientConnections()
		server.Close()
	}
}
