package kruise

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// world is a CloneSet whose pods get ready at once. A revision is a letter, with which its pods' names begin.
type world struct {
	set      cloneSet
	template string
	pods     []clone
	made     int64
}

// newWorld has pods of the current revision a, and younger ones of the template's, b.
func newWorld(replicas, old, updated int) *world {
	w := &world{template: "b"}
	w.set.Spec.Replicas, w.set.Status.CurrentRevision = replicas, "a"
	w.set.Spec.UpdateStrategy.MaxUnavailable = intstr.FromString("20%")
	w.add("a", old)
	w.add("b", updated)
	return w
}

func (w *world) add(revision string, n int) {
	for range n {
		w.made++
		w.pods = append(w.pods, clone{
			name: fmt.Sprint(revision, w.made), scheduled: true, running: true, ready: true, created: time.Unix(w.made, 0),
		})
	}
}

// next returns the step of one pass, which it does not take.
func (w *world) next() step {
	for i := range w.pods {
		pod := &w.pods[i]
		pod.updated = strings.HasPrefix(pod.name, w.template)
		pod.available = pod.ready && w.set.Spec.MinReadySeconds == 0
	}
	w.set.Status = statusOf(&w.set, w.template, w.pods)
	return decide(&w.set.Spec, w.pods)
}

// settle takes steps until there are none, and returns the pods as in "10a 5b 1marked".
func (w *world) settle(t *testing.T) string {
	t.Helper()
	for range 100 {
		next := w.next()
		if next.createCurrent+next.createUpdated+len(next.remove)+len(next.mark) == 0 {
			return w.String()
		}
		w.add(w.set.Status.CurrentRevision, next.createCurrent)
		w.add(w.template, next.createUpdated)
		w.pods = those(w.pods, func(pod clone) bool { return !slices.Contains(next.remove, pod.name) })
		for i := range w.pods {
			w.pods[i].marked = w.pods[i].marked || slices.Contains(next.mark, w.pods[i].name)
		}
	}
	require.FailNow(t, "it does not come to rest", w.String())
	return ""
}

func (w *world) String() string {
	var parts []string
	for _, kind := range []string{"a", "b", "c", "marked"} {
		n := count(w.pods, func(pod clone) bool { return pod.name[:1] == kind || kind == "marked" && pod.marked })
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, kind))
		}
	}
	return strings.Join(parts, " ")
}

type edit = func(*world)

func replicas(n int) edit       { return func(w *world) { w.set.Spec.Replicas = n } }
func template(name string) edit { return func(w *world) { w.template = name } }
func paused(w *world)           { w.set.Spec.UpdateStrategy.Paused = true }
func released(w *world)         { w.set.Spec.MinReadySeconds = 0 }

func surge(value string) edit {
	return func(w *world) { w.set.Spec.UpdateStrategy.MaxSurge = intstr.Parse(value) }
}

func partition(value string) edit {
	return func(w *world) { w.set.Spec.UpdateStrategy.Partition = intstr.Parse(value) }
}

func unavailable(value string) edit {
	return func(w *world) { w.set.Spec.UpdateStrategy.MaxUnavailable = intstr.Parse(value) }
}

// held lets no pod become available, and none be missing.
func held(w *world) {
	w.set.Spec.MinReadySeconds = math.MaxInt32 - 1
	unavailable("0")(w)
}

func pod(name string, change func(*clone)) edit {
	return func(w *world) {
		change(&w.pods[slices.IndexFunc(w.pods, func(p clone) bool { return p.name == name })])
	}
}

func unready(name string) edit { return pod(name, func(p *clone) { p.ready = false }) }
func marked(name string) edit  { return pod(name, func(p *clone) { p.marked = true }) }

func lost(name string) edit {
	return func(w *world) { w.pods = those(w.pods, func(p clone) bool { return p.name != name }) }
}

func (w *world) with(edits ...edit) *world {
	for _, change := range edits {
		change(w)
	}
	return w
}

func TestSurgeWhileNoPodBecomesAvailable(t *testing.T) {
	// Each row starts from ten old pods, and as many new ones as the surge has made.
	for name, test := range map[string]struct {
		updated int
		edits   []edit
		want    string
	}{
		"a partition of 100%":           {0, []edit{partition("100%"), surge("100%")}, "10a"},
		"a surge of 3":                  {0, []edit{surge("3")}, "10a 3b"},
		"a surge of 100%":               {0, []edit{surge("100%")}, "10a 10b"},
		"a surge and a partition":       {0, []edit{surge("10"), partition("7")}, "10a 3b"},
		"from 3 to 5":                   {3, []edit{surge("5")}, "10a 5b"},
		"from 3 to 100% falls short":    {3, []edit{surge("100%")}, "10a 7b"},
		"from 5 to 100% adds nothing":   {5, []edit{surge("100%")}, "10a 5b"},
		"a lower surge":                 {5, []edit{surge("2")}, "10a 5b"},
		"paused":                        {5, []edit{paused}, "10a 5b"},
		"a partition of 100%, too late": {5, []edit{partition("100%")}, "10a 5b"},
		"more replicas are all new":     {5, []edit{replicas(20)}, "10a 15b"},
		"more replicas while paused":    {0, []edit{replicas(12), paused}, "10a 2b"},
		"more replicas at 100%":         {0, []edit{replicas(12), partition("100%")}, "12a"},
		"fewer replicas":                {5, []edit{replicas(6)}, "10a 5b 1marked"},
		"the old template":              {5, []edit{template("a")}, "10a 5b"},
		"the old template, released":    {5, []edit{template("a"), released}, "10a"},
		"a third template":              {5, []edit{template("c")}, "10a 5b 5marked"},
		"released":                      {10, []edit{released}, "10b"},
		"released while paused":         {5, []edit{released, paused}, "5a 5b"},
		"released at 100%":              {5, []edit{released, partition("100%")}, "10a"},
		"an unready old pod":            {10, []edit{unready("a1")}, "9a 10b"},
		"a lost new pod":                {10, []edit{lost("b11")}, "10a 9b"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(10, 10, test.updated).with(held, surge(fmt.Sprint(cmp.Or(test.updated, 5))))
			assert.Equal(t, test.want, w.with(test.edits...).settle(t))
		})
	}
}

func TestBatchesBySurgeDoNotAddUp(t *testing.T) {
	w := newWorld(4, 4, 0).with(held)
	for _, batch := range [][2]string{{"1", "4a 1b"}, {"50%", "4a 2b"}, {"100%", "4a 2b"}} {
		assert.Equal(t, batch[1], w.with(surge(batch[0])).settle(t))
	}
}

func TestReplicasAndPartition(t *testing.T) {
	// Each row starts from four old pods, a partition of 4, and replicas that count the new pods too.
	for name, test := range map[string]struct {
		updated       int
		edits         []edit
		want, current string
	}{
		"a new template":            {0, nil, "4a", "a"},
		"a new template at 100%":    {0, []edit{partition("100%")}, "4a", "a"},
		"the first batch":           {0, []edit{replicas(5)}, "4a 1b", "a"},
		"the second batch":          {1, []edit{replicas(6)}, "4a 2b", "a"},
		"the last batch":            {2, []edit{replicas(8)}, "4a 4b", "a"},
		"the replicas go back":      {4, []edit{replicas(4)}, "4a", "a"},
		"a third template":          {4, []edit{template("c")}, "4a 4c", "a"},
		"a third template, paused":  {4, []edit{template("c"), paused}, "4a 4b", "a"},
		"the promotion":             {4, []edit{replicas(4), partition("0")}, "4b", "b"},
		"the promotion, paused":     {4, []edit{replicas(4), partition("0"), paused}, "4b", "b"},
		"a lost old pod":            {2, []edit{lost("a1")}, "4a 2b", "a"},
		"a higher partition":        {2, []edit{partition("6")}, "4a 2b", "a"},
		"no replicas":               {0, []edit{replicas(0)}, "", "b"},
		"99% leaves one to update":  {0, []edit{partition("99%")}, "3a 1b", "a"},
		"a percentage rounds up":    {0, []edit{partition("30%")}, "2a 2b", "a"},
		"a rolling update":          {0, []edit{partition("0")}, "4b", "b"},
		"a rolling update by surge": {0, []edit{partition("0"), surge("1"), unavailable("0")}, "4b", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(4+test.updated, 4, test.updated).with(partition("4")).with(test.edits...)
			assert.Equal(t, test.want, w.settle(t))
			assert.Equal(t, test.current, w.set.Status.CurrentRevision)
		})
	}
}

func TestOnePass(t *testing.T) {
	remove := func(names ...string) step { return step{remove: names} }
	limited := func(w *world) { w.set.Spec.ScaleStrategy.MaxUnavailable = new(intstr.FromInt32(2)) }
	// Each row starts from a1 to a4 and the younger b5 and b6, with a partition of 4. One pod may be unavailable.
	for name, test := range map[string]struct {
		edits []edit
		want  step
	}{
		"current pods come first":      {[]edit{replicas(9), partition("5")}, step{createCurrent: 1, createUpdated: 2}},
		"scaling up can be limited":    {[]edit{replicas(9), limited, unready("a1")}, step{createUpdated: 1}},
		"creating precedes deleting":   {[]edit{replicas(7), marked("a1")}, step{createUpdated: 1}},
		"marked pods keep the budget":  {[]edit{marked("a1"), marked("a2")}, remove("a2")},
		"an unready pod uses it up":    {[]edit{marked("a1"), unready("a2")}, step{}},
		"an unready pod goes for free": {[]edit{marked("a1"), unready("a1"), unready("a2")}, remove("a1")},
		"marked pods precede excess":   {[]edit{replicas(4), marked("a1")}, remove("a1")},
		"old pods go to the partition": {[]edit{replicas(4), partition("3")}, remove("a4", "b6")},
		"excess keeps the budget":      {[]edit{replicas(4), unready("a1"), unready("a2")}, remove("b6")},
		"an update marks":              {[]edit{partition("0")}, step{mark: []string{"a4"}}},
		"an update awaits new pods":    {[]edit{partition("0"), unready("b5")}, step{}},
		"an update takes unready pods": {[]edit{partition("0"), unready("a1")}, step{mark: []string{"a1"}}},
		"a marked pod is replaced ahead": {
			[]edit{marked("a1"), surge("1"), unavailable("0")}, step{createCurrent: 1},
		},
		"the order of deletion": {
			[]edit{
				replicas(0), template("c"), unready("a3"), pod("a4", func(p *clone) { p.cost = -1 }),
				pod("a1", func(p *clone) { p.scheduled, p.running, p.ready = false, false, false }),
				pod("a2", func(p *clone) { p.running, p.ready = false, false }),
			},
			remove("a1", "a2", "a3", "a4", "b6", "b5"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(6, 4, 2).with(partition("4"), unavailable("1"))
			assert.Equal(t, test.want, w.with(test.edits...).next())
		})
	}
}
