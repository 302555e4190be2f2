package groups

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A picture has a letter for each index: o is old and ready, x old and unready, n new and
// ready, * new and unready, and - nothing. Capitals are ready, but not yet to be counted on.
var letters = map[rune]rollSlot{
	'-': {},
	'x': {Wanted: true},
	'O': {Wanted: true, Up: true},
	'o': {Wanted: true, Up: true, Available: true},
	'*': {Wanted: true, Updated: true},
	'N': {Wanted: true, Updated: true, Up: true},
	'n': {Wanted: true, Updated: true, Up: true, Available: true},
}

// pass rolls a picture, in which the groups from some index up are surge.
func pass(picture string, surgeFrom int32, bounds rollBounds) string {
	slots := make([]rollSlot, len(picture))
	for i, letter := range picture {
		slots[i] = letters[letter]
		slots[i].Surge = slots[i].Wanted && int32(i) >= surgeFrom
	}
	var next []byte
	for i, slot := range rollSlots(slots, bounds) {
		letter := byte('?')
		if slot.Surge == (slot.Wanted && int32(i) >= bounds.Replicas) {
			letter = "-xOo*Nn"[countIf(slot.Wanted)+3*countIf(slot.Updated)+countIf(slot.Up)+countIf(slot.Available)]
		}
		next = append(next, letter)
	}
	return strings.TrimRight(string(next), "-")
}

func count(picture, of string) (n int32) {
	for _, letter := range picture {
		n += countIf(strings.ContainsRune(of, letter))
	}
	return n
}

func rolling(replicas int32, unavailable, surge string, partition int32) rollBounds {
	update := &v1.GroupRollingUpdate{
		MaxUnavailable: new(intstr.Parse(unavailable)),
		MaxSurge:       new(intstr.Parse(surge)),
		Partition:      partition,
	}
	return boundsOf(&v1.Application{Group: &v1.Group{RollingUpdate: update}}, replicas)
}

func everyBounds(replicas int32) (all []rollBounds) {
	for unavailable := range replicas + 1 {
		for surge := range replicas + 1 {
			for partition := range replicas + 2 {
				all = append(all, rolling(replicas, itoa(unavailable), itoa(surge), partition))
			}
		}
	}
	return all
}

func everyPicture(length int32, alphabet string) []string {
	if length == 0 {
		return []string{""}
	}
	var all []string
	for _, rest := range everyPicture(length-1, alphabet) {
		for _, letter := range alphabet {
			all = append(all, rest+string(letter))
		}
	}
	return all
}

func TestBounds(t *testing.T) {
	for name, c := range map[string][2]rollBounds{
		"defaults":             {boundsOf(&v1.Application{Group: &v1.Group{}}, 4), {4, 1, 0, 0}},
		"both zero":            {rolling(4, "0", "0", 0), {4, 1, 0, 0}},
		"both come to zero":    {rolling(4, "20%", "0%", 0), {4, 1, 0, 0}},
		"down and up":          {rolling(5, "30%", "30%", 2), {5, 1, 2, 2}},
		"capped by the groups": {rolling(2, "9", "9", 9), {2, 2, 2, 9}},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %+v, want %+v", name, c[0], c[1])
		}
	}
}

func TestRollOnePass(t *testing.T) {
	for _, c := range []struct {
		name, seen, want string
		bounds           rollBounds
	}{
		{"surge comes first", "oooo", "oooo**", rollBounds{4, 0, 2, 0}},
		{"any ready surge counts", "oooon*", "ooo*n*", rollBounds{4, 0, 2, 0}},
		{"surge goes from the top", "*nnnnn", "*nnnn", rollBounds{4, 0, 2, 0}},
		{"one group surges", "o", "o*", rollBounds{1, 0, 1, 0}},
		{"one group waits for its surge", "oN", "oN", rollBounds{1, 0, 1, 0}},
		{"one group goes once its surge is ready", "on", "*n", rollBounds{1, 0, 1, 0}},
		{"a partition keeps no surge", "oonnn", "oonn", rollBounds{4, 1, 1, 2}},
		{"all are broken", "xxxx", "****", rollBounds{4, 1, 0, 0}},
		{"an unready group does not stall", "oxoo", "o*oo", rollBounds{4, 1, 0, 0}},
		{"each unready group is charged", "xoxo", "*o*o", rollBounds{4, 2, 0, 0}},
		{"added groups are new, and are waited for", "oonn", "oonn**", rollBounds{6, 1, 0, 0}},
		{"added groups below the partition are old", "o", "ox*", rollBounds{3, 1, 0, 2}},
		{"scaling does not surge", "nn", "nn**", rollBounds{4, 0, 2, 0}},
	} {
		if got := pass(c.seen, c.bounds.Replicas, c.bounds); got != c.want {
			t.Errorf("%s: %s became %s, want %s", c.name, c.seen, got, c.want)
		}
	}
}

// fault says which promise a pass has broken, if any.
// A scaling may take the groups from Replicas up, whatever their state.
func fault(seen, next string, scaled bool, b rollBounds) string {
	kept := seen
	if scaled {
		kept = seen[:min(len(seen), int(b.Replicas))]
	}
	size := int32(len(next))
	switch {
	case size < b.Replicas || size > b.Replicas+b.Surge:
		return "the wrong number of groups exist"
	case strings.Contains(next[:b.Replicas], "-") || strings.Contains(next, "?"):
		return "the wrong groups exist"
	case count(next, "on") < min(count(kept, "on"), b.Replicas-b.Unavailable):
		return "too few are ready"
	case count(next, "onON") < min(count(kept, "onON"), b.Replicas-b.Unavailable):
		return "too few are serving"
	}
	return replacementFault(seen, next, b)
}

// replacementFault says what is wrong with the choice of groups that a pass has replaced, if anything.
func replacementFault(seen, next string, b rollBounds) string {
	passedOver := false
	for i := min(len(seen), int(b.Replicas)) - 1; i >= 0; i-- {
		changed := seen[i] != next[i] && seen[i] != '-'
		switch {
		case changed && (int32(i) < b.Partition || count(seen[i:i+1], "*Nn") > 0):
			return "a group was replaced that was to stay"
		case changed && seen[i] == 'o' && passedOver:
			return "the order is not from the top"
		case next[i] == 'x' && int32(i) >= b.Partition:
			return "an unready old group was kept"
		}
		passedOver = passedOver || next[i] == 'o'
	}
	return ""
}

// explorer follows updates through every order in which groups become ready.
type explorer struct {
	bounds rollBounds
	// ends is false for a picture on the present path, and true for one from which every path ends well.
	ends map[string]bool
}

func (e *explorer) explore(seen string) error {
	if ends, known := e.ends[seen]; ends {
		return nil
	} else if known {
		return fmt.Errorf("%s comes round again", seen)
	}
	e.ends[seen] = false
	b := e.bounds
	next := pass(seen, b.Replicas, b)
	if why := fault(seen, next, false, b); why != "" {
		return fmt.Errorf("%s became %s: %s", seen, next, why)
	}
	var futures []string
	if next != seen {
		futures = append(futures, next)
	}
	for i := range len(next) {
		if at := strings.IndexByte("*NO", next[i]); at >= 0 {
			futures = append(futures, next[:i]+"nno"[at:at+1]+next[i+1:])
		}
	}
	// Only unready groups that the partition holds can use up the allowance for good.
	held := min(b.Partition, b.Replicas)
	excused := strings.Contains(next[:held], "x") && count(next, "on") <= b.Replicas-b.Unavailable
	if futures == nil && !excused && next[held:] != strings.Repeat("n", int(b.Replicas-held)) {
		return fmt.Errorf("the update stops at %s", next)
	}
	for _, future := range futures {
		if err := e.explore(future); err != nil {
			return fmt.Errorf("%s, %w", seen, err)
		}
	}
	e.ends[seen] = true
	return nil
}

func TestEveryUpdateKeepsItsBoundsAndEnds(t *testing.T) {
	for replicas := range int32(7) {
		t.Run(itoa(replicas), func(t *testing.T) {
			t.Parallel()
			starts := everyPicture(replicas, "ox")
			for _, bounds := range everyBounds(replicas) {
				e := explorer{bounds, map[string]bool{}}
				for _, start := range starts {
					if err := e.explore(start); err != nil {
						t.Fatalf("%+v: %v", bounds, err)
					}
				}
			}
		})
	}
}

// Any picture at all covers what a second edit of the template, a rollback or a failure leaves,
// and each is also scaled.
func TestUpdatesEndFromAnyPicture(t *testing.T) {
	for replicas := range int32(4) {
		for _, bounds := range everyBounds(replicas) {
			e := explorer{bounds, map[string]bool{}}
			for _, seen := range everyPicture(min(replicas+bounds.Surge, 4), "-xOo*Nn") {
				for from := range int32(5) {
					next := pass(seen, from, bounds)
					if why := fault(seen, next, from != replicas, bounds); why != "" {
						t.Fatalf("%+v: %s, scaled from %d, became %s: %s", bounds, seen, from, next, why)
					}
					if err := e.explore(next); err != nil {
						t.Fatalf("%+v: %v", bounds, err)
					}
				}
			}
		}
	}
}
