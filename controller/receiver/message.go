package receiver

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// message is a notification with its origin. All its texts may hold a tenant's words.
type message struct {
	model.Delivery
	uid     types.UID
	cluster string
}

// tone is what a message means to its reader.
type tone int

const (
	// news needs nobody. That includes an abort or a rollback that a person has asked for,
	// and a loss of health by eviction, which does not count against the version.
	news tone = iota
	success
	request
	trouble
)

func (m *message) tone() tone {
	n := &m.Notification
	switch n.Occasion {
	case v1.OccasionPromoted:
		return success
	case v1.OccasionWaiting:
		return request
	case v1.OccasionStalled:
		return trouble
	case v1.OccasionUnhealthy:
		if n.Reason != v1.ReasonPodEvicted {
			return trouble
		}
	case v1.OccasionAborted, v1.OccasionRolledBack:
		if n.Reason != v1.ReasonAbortedByCommand && n.Reason != v1.ReasonSuperseded && n.Reason != v1.ReasonRolledBack {
			return trouble
		}
	case v1.OccasionStarted:
	}
	return news
}

var predicates = map[v1.Occasion]string{
	v1.OccasionStarted:    "is being released",
	v1.OccasionWaiting:    "waits for a person",
	v1.OccasionUnhealthy:  "is unhealthy",
	v1.OccasionPromoted:   "is promoted",
	v1.OccasionAborted:    "is aborted",
	v1.OccasionRolledBack: "is rolled back",
	v1.OccasionStalled:    "is stalled",
}

// origin names the StackSet.
func (m *message) origin() string {
	if m.cluster == "" {
		return m.Namespace + "/" + m.StackSet
	}
	return m.Namespace + "/" + m.StackSet + " in " + m.cluster
}

// headline is such as "shop/checkout: version v2 is aborted".
func (m *message) headline() string {
	n := &m.Notification
	subject := cmp.Or(n.Stack, "the StackSet")
	if n.Version != "" {
		subject = "version " + n.Version
	}
	// A newer controller may have stored an occasion that this one does not know.
	return m.origin() + ": " + subject + " " + cmp.Or(predicates[n.Occasion], "is "+string(n.Occasion))
}

// footnote has the time because a message may be late, and the id because it may come twice.
func (m *message) footnote() string {
	var parts []string
	if reason := m.Notification.Reason; reason != "" {
		parts = append(parts, string(reason))
	}
	if attempt := m.Notification.Attempt; attempt != 0 {
		parts = append(parts, fmt.Sprintf("attempt %d", attempt))
	}
	return strings.Join(append(parts, m.time(), string(m.ID)), " · ")
}

func (m *message) time() string { return m.Notification.Time.UTC().Format(time.RFC3339) }

// facts is a message for a program to read. Its fields are released API.
type facts struct {
	Cluster   string      `json:"cluster,omitempty"`
	Namespace string      `json:"namespace"`
	StackSet  string      `json:"stackSet"`
	UID       types.UID   `json:"uid"`
	Sequence  int64       `json:"sequence"`
	Occasion  v1.Occasion `json:"occasion"`
	Stack     string      `json:"stack,omitempty"`
	Version   string      `json:"version,omitempty"`
	Stable    string      `json:"stable,omitempty"`
	Attempt   int32       `json:"attempt,omitempty"`
	Step      int32       `json:"step,omitempty"`
	Reason    v1.Reason   `json:"reason,omitempty"`
	Message   string      `json:"message"`
	Command   string      `json:"command,omitempty"`
}

func (m *message) facts() facts {
	n := &m.Notification
	return facts{
		Cluster: m.cluster, Namespace: m.Namespace, StackSet: m.StackSet, UID: m.uid,
		Sequence: n.Sequence, Occasion: n.Occasion, Stack: n.Stack, Version: n.Version, Stable: n.Stable,
		Attempt: n.Attempt, Step: n.Step, Reason: n.Reason, Message: n.Message, Command: n.Command,
	}
}

// clip returns at most limit bytes of a text, in whole characters, and marks a cut.
func clip(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}
