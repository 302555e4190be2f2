package dashboard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/core/view"
)

// contextLines is how many equal lines stand on each side of a change.
const contextLines = 4

// changes is the difference between the specs of two Stacks. From and To are empty if there are not two to compare.
type changes struct {
	From, To string
	Hunks    []hunk
	Problem  string
}

type hunk struct {
	// Place is the path of the mapping or list that the first changed line is in.
	Place string
	Lines []udiff.Line
}

func readChanges(ctx context.Context, client *cluster.Client, a *view.App) changes {
	from, to := a.Compared()
	if from == "" || to == "" {
		return changes{}
	}
	c := changes{From: a.Version(from), To: a.Version(to)}
	before, errBefore := client.SpecOf(ctx, from)
	after, errAfter := client.SpecOf(ctx, to)
	err := cmp.Or(errBefore, errAfter)
	if err == nil {
		c.Hunks, err = compare(before, after)
	}
	if err != nil {
		c.Problem = err.Error()
	}
	return c
}

// compare takes two YAML documents.
func compare(before, after string) ([]hunk, error) {
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	lines := strings.Split(before, "\n")
	var hunks []hunk
	for _, h := range diff.Hunks {
		first := slices.IndexFunc(h.Lines, func(line udiff.Line) bool { return line.Kind != udiff.Equal })
		place := placeOf(h.Lines[first].Content, lines[:h.FromLine-1+first])
		hunks = append(hunks, hunk{Place: place, Lines: h.Lines})
	}
	return hunks, err
}

// placeOf returns the keys that enclose a line of YAML, given the lines above it.
func placeOf(line string, above []string) string {
	var keys []string
	depth := depthOf(line)
	for _, outer := range slices.Backward(above) {
		if depthOf(outer) < depth {
			depth = depthOf(outer)
			key, _, _ := strings.Cut(outer[depth:], ":")
			keys = append(keys, key)
		}
	}
	keys = append(keys, "spec")
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}

// depthOf counts the dash of a list item as indentation.
func depthOf(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }
