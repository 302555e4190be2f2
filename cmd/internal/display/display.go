// Package display turns applications into text, for people and for scripts.
package display

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/view"
)

// Format is the value of --output. The zero value is text for people.
type Format string

// The formats for scripts.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in the help.
func (f *Format) Type() string { return "json|yaml" }

// Set reads the flag's value.
func (f *Format) Set(text string) error {
	if *f = Format(text); *f != JSON && *f != YAML {
		return fmt.Errorf("use %s or %s", JSON, YAML)
	}
	return nil
}

// Encode returns a document in a format for scripts. Documents may follow each other in a stream.
func Encode[Document any](format Format, document Document) (string, error) {
	if format == YAML {
		data, err := yaml.Marshal(document)
		return "---\n" + string(data), err
	}
	data, err := json.MarshalIndent(document, "", "  ")
	return string(data) + "\n", err
}

// Notes writes one-line messages, whose text may come from the cluster. It is safe for concurrent use.
type Notes struct {
	Out io.Writer

	mu   sync.Mutex
	last map[string]string
}

// Note writes a message, unless it repeats the last one with that label.
func (n *Notes) Note(label, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.last == nil {
		n.last = map[string]string{}
	}
	if n.last[label] != text {
		n.last[label] = text
		fmt.Fprintf(n.Out, "%s: %s\n", label, strings.TrimSpace(change.Plain(text)))
	}
}

// Warn writes a warning.
func (n *Notes) Warn(text string) { n.Note("warning", text) }

// Palette colours text, if it is true.
type Palette bool

type colour string

const (
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	faint  colour = "2"
)

func (p Palette) paint(c colour, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (p Palette) state(state view.State) string {
	switch state {
	case view.Ready:
		return p.paint(green, string(state))
	case view.Waiting, view.Paused:
		return p.paint(yellow, string(state))
	case view.Stalled:
		return p.paint(red, string(state))
	default:
		return p.paint(faint, string(state))
	}
}
