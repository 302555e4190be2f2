package forecast

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Report is a plan. Its JSON is a promise to scripts, made in docs/reference/plan.md.
type Report struct {
	Valid   bool `json:"valid"`
	Offline bool `json:"offline"`
	// Items is in the order of the files. It is empty if a manifest could not be read, or was refused.
	Items      []Item    `json:"items"`
	Problems   []Problem `json:"problems"`
	PassedOver []Skipped `json:"passedOver"`
	// Notes says what was assumed, or not checked.
	Notes []string `json:"notes"`
}

// Ref names an object.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func refOf(key model.Key) Ref {
	return Ref{Kind: plain(string(key.Kind)), Namespace: plain(key.Namespace), Name: plain(key.Name)}
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Action is what would become of an object.
type Action string

// The actions. Replace is a deletion and then a creation.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Keep    Action = "keep"
)

// Change is all that would happen to one object, apart from its status.
type Change struct {
	Ref
	Action Action   `json:"action"`
	Diff   []string `json:"diff,omitempty"`
}

// Item is what applying one manifest does to its object, and what the controller then does.
type Item struct {
	Change
	File       string      `json:"file"`
	Line       int         `json:"line"`
	Changes    []Change    `json:"changes,omitempty"`
	Traffic    []Shift     `json:"traffic,omitempty"`
	Release    *Release    `json:"release,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
}

// Shift is a change of a Stack's actual weight.
type Shift struct {
	Stack string    `json:"stack"`
	From  v1.Weight `json:"from"`
	To    v1.Weight `json:"to"`
}

// Release is an attempt that would start, or go on.
type Release struct {
	Starts    bool     `json:"starts"`
	Stable    string   `json:"stable"`
	Candidate string   `json:"candidate"`
	Phase     v1.Phase `json:"phase"`
	Step      int32    `json:"step"`
	Steps     []string `json:"steps"`
	// Analysis names the templates that run beside all steps.
	Analysis []string `json:"analysis,omitempty"`
	// Health is nil if no Stack of the attempt loses its traffic for its health.
	Health *Health `json:"health,omitempty"`
}

// Health is the rule for an attempt's health, with the defaults filled in.
type Health struct {
	MinReadyPercent int32 `json:"minReadyPercent"`
	LossLimit       int32 `json:"lossLimit"`
}

// Condition is one that would be true, other than Ready.
type Condition struct {
	Ref
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// New means that the object does not have it now, for that reason.
	New bool `json:"new"`
}

// Problem makes the manifests invalid.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

// Skipped is a document that was not planned.
type Skipped struct {
	Ref
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// refuse adds an error as a problem, or each part of a joined one. It ignores nil.
func (r *Report) refuse(err error) {
	if err == nil {
		return
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			r.refuse(part)
		}
		return
	}
	if placed, ok := errors.AsType[*document.Error](err); ok {
		r.add(Problem(*placed))
		return
	}
	r.add(Problem{Message: err.Error()})
}

// add records a problem, once.
func (r *Report) add(p Problem) {
	printable := Problem{File: plain(p.File), Line: p.Line, Path: plain(p.Path), Message: plain(p.Message)}
	r.Problems = appendNew(r.Problems, printable)
}

// note says, once, what was assumed or not checked.
func (r *Report) note(format string, args ...any) {
	r.Notes = appendNew(r.Notes, plain(fmt.Sprintf(format, args...)))
}

// passOver records that a manifest is not planned.
func (r *Report) passOver(m *manifest, reason string) {
	skipped := Skipped{Ref: refOf(m.key), File: plain(m.File), Line: m.Line, Reason: plain(reason)}
	r.PassedOver = append(r.PassedOver, skipped)
}

// appendNew appends an item unless the list has it already.
func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
