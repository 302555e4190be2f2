package podstatus

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// maxQuoted bounds each text that is taken from the cluster, and leaves room in a message for the words around it.
const maxQuoted = 300

var (
	// refusedPod is how the API server begins a refusal. The group is the pod's name, or the start of it.
	refusedPod = regexp.MustCompile(`(?i)\bpods? "([^"]+)" is (?:forbidden|invalid): `)
	// generatedName is the name of a pod as a controller makes it up, from an alphabet without vowels.
	generatedName = regexp.MustCompile(`\b[a-z0-9][a-z0-9.-]*-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
	// quotaUse changes with every other pod of the namespace.
	quotaUse = regexp.MustCompile(`, used: [^ ]*, limited: `)
	// identifier is a UID, or the ID of a container.
	identifier = regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{64}\b`)
)

// Refusal sums up the error with which the API server refuses to make the pods of a Stack,
// such as that of a quota or an admission policy.
func Refusal(stack, message string) model.PodSummary {
	var name string
	if at := refusedPod.FindStringSubmatchIndex(message); at != nil {
		name, message = message[at[2]:at[3]], message[at[1]:]
	}
	message = generatedName.ReplaceAllStringFunc(message, func(found string) string {
		if strings.HasPrefix(found, stack+"-") {
			return omitted
		}
		return found
	})
	message = quotaUse.ReplaceAllString(withoutIdentity(message, name), ", limited: ")
	return model.PodSummary{Trouble: model.PodBlocked, Why: withDetail("a pod is refused", quoted(message))}
}

const omitted = "…"

// withoutIdentity takes out of a message what differs between the pods that have the same trouble.
func withoutIdentity(message string, names ...string) string {
	for _, name := range names {
		if name != "" {
			message = strings.ReplaceAll(message, name, omitted)
		}
	}
	return identifier.ReplaceAllString(message, omitted)
}

// schedulerReasons reduces "0/5 nodes are available: 2 Insufficient cpu, 3 node(s) were unschedulable. preemption: …"
// to the reasons, in an order of their own. The scheduler's counts and order change as nodes come and go.
func schedulerReasons(message string) string {
	_, list, counted := strings.Cut(message, " nodes are available: ")
	if !counted {
		return quoted(message)
	}
	list, _, _ = strings.Cut(list, ". ")
	reasons := strings.Split(strings.TrimSuffix(list, "."), ", ")
	for i, reason := range reasons {
		reasons[i] = strings.TrimLeft(reason, "0123456789 ")
	}
	slices.Sort(reasons)
	return quoted(strings.Join(slices.Compact(reasons), ", "))
}

// quoted makes text from the cluster one short, plain line.
func quoted(text string) string {
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + omitted
	}
	return strings.Join(strings.Fields(change.Plain(strings.ToValidUTF8(text, ""))), " ")
}

func withDetail(clause, detail string) string {
	if detail == "" {
		return clause
	}
	return clause + ": " + detail
}
