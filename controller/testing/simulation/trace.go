package simulation

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Trace collects the writes and events of one test's simulations, to be compared with a golden digest.
type Trace struct{ text strings.Builder }

// NewTrace returns a trace that is checked against testdata/traces.sum when the test ends.
// If TRACE_DIR is set, the trace is also written there, so that two commits can be compared.
func NewTrace(t *testing.T) *Trace {
	trace := &Trace{}
	t.Cleanup(func() {
		digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(trace.text.String())))
		name := strings.NewReplacer("/", "__").Replace(t.Name())
		if dir := os.Getenv("TRACE_DIR"); dir != "" {
			file := filepath.Join(dir, fmt.Sprintf("%.150s.%.4x.%s", name, sha256.Sum256([]byte(name)), digest))
			if err := os.WriteFile(file, []byte(digest+" "+name+"\n"+trace.text.String()), 0o600); err != nil {
				t.Error(err)
			}
		}
		golden, err := os.ReadFile("testdata/traces.sum")
		if err != nil {
			t.Fatal(err)
		}
		known := strings.Contains(string(golden), " "+name+"\n")
		if known && !strings.Contains(string(golden), digest+" "+name+"\n") {
			t.Error("the writes and events differ from the golden trace: set TRACE_DIR on both commits, and compare")
		}
	})
	return trace
}

// Add appends all that a simulation has sent.
func (t *Trace) Add(s *Simulation) {
	for _, sent := range s.Sent {
		body := change.Encode(sent.Write.Object())
		if os.Getenv("TRACE_BODIES") == "" {
			body = fmt.Appendf(nil, "%.6x", sha256.Sum256(body))
		}
		fmt.Fprintln(&t.text, sent.At.UnixMilli(), sent.Verb, sent.Key(), sent.After, sent.Result, string(body))
	}
	for _, event := range s.Events {
		fmt.Fprintln(&t.text, model.KeyOf(event.Subject), event.Warning, event.Reason, event.Message)
	}
}
