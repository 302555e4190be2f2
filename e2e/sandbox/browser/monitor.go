package browser

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

// monitor notes what a page does behind its user's back.
type monitor struct {
	origin string

	mu       sync.Mutex
	problems []string
	loads    int
}

// Problems returns the page's JavaScript errors, its violations of the content security policy, and its requests
// to other origins. An answer with an error status is not among them, as a page may expect one.
func (m *monitor) Problems() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.problems)
}

// Loads returns how many documents the page has loaded.
func (m *monitor) Loads() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.loads
}

func (m *monitor) observe(event any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, ok := event.(*page.EventFrameNavigated); ok {
		m.loads++
	}
	if problem := m.problemIn(event); problem != "" {
		m.problems = append(m.problems, problem)
	}
}

func (m *monitor) problemIn(event any) string {
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		return "exception: " + event.ExceptionDetails.Text + " " + describe(event.ExceptionDetails.Exception)
	case *runtime.EventConsoleAPICalled:
		if event.Type == runtime.ConsoleAPICalledTypeError {
			return "console: " + describe(event.Args...)
		}
	case *log.EventEntryAdded:
		if entry := event.Entry; entry.Level == log.EntryLevelError && entry.Source != log.EntrySourceNetwork {
			return string(entry.Source) + ": " + entry.Text
		}
	case *network.EventRequestWillBeSent:
		if url := event.Request.URL; !strings.HasPrefix(url, m.origin+"/") && !strings.HasPrefix(url, "data:") {
			return "request to another origin: " + url
		}
	}
	return ""
}

func describe(values ...*runtime.RemoteObject) string {
	var words []string
	for _, value := range values {
		if value != nil {
			words = append(words, cmp.Or(value.Description, string(value.Value)))
		}
	}
	return strings.Join(words, " ")
}
