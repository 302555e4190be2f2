package router_test

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/router/ownservice"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const all = traffic.Total

// contract is what the planner relies on in every router.
var contract = []struct {
	name  string
	check func(*rig)
}{
	{"it is asked for by its own blocks only", isAskedByItsBlocks},
	{"its kinds and rights cover what it writes", declaresItsWrites},
	{"it tells every name that it creates", tellsItsNames},
	{"it leaves a foreign object with such a name alone", leavesForeignObjects},
	{"planned weights are read back, and it is then at rest", readsWeightsBack},
	{"a move waits for Goal.After", waitsToMove},
	{"nothing moves without weights", staysWithoutWeights},
	{"a Stack serves until the proxy has let go", servesUntilLetGo},
	{"match and mirror are refused, or pass the gate and are withdrawn", matchesAndMirrors},
	{"sticky is refused, or its pins last until they are withdrawn", pinsBrowsers},
	{"CarriesWeights names the objects that carry them", namesItsCarriers},
	{"questions change nothing, and plans are deterministic", isPure},
}

func sameRouter(a, b router.Router) bool { return slices.Equal(a.Fields(), b.Fields()) }

func TestEveryRouterHasASample(t *testing.T) {
	for _, r := range builtin.Routers() {
		if r == router.Router(ownservice.Router{}) {
			continue // It carries no weights, and reaches none of the Stacks with workloads of their own that the rig has.
		}
		if !slices.ContainsFunc(samples(), func(s sample) bool { return reflect.DeepEqual(s.router, r) }) {
			t.Errorf("%T has no sample: add one to samples_test.go", r)
		}
	}
}

func TestEveryRouterKeepsTheContract(t *testing.T) {
	for _, s := range samples() {
		for _, clause := range contract {
			t.Run(s.name+"/"+clause.name, func(t *testing.T) { clause.check(newRig(t, s)) })
		}
	}
}

func TestEveryRouterCarriesAnyWeights(t *testing.T) {
	amounts := rapid.SliceOfN(rapid.OneOf(rapid.Just[int32](0), rapid.Int32Range(1, 10000)), 3, 3).
		Filter(func(amounts []int32) bool { return slices.Max(amounts) > 0 })
	for _, s := range samples() {
		t.Run(s.name, rapid.MakeCheck(func(t *rapid.T) {
			r := newRig(t, s)
			for _, next := range rapid.SliceOfN(amounts, 1, 3).Draw(t, "amounts") {
				precision := traffic.Precision(rapid.IntRange(0, int(traffic.Finest)).Draw(t, "precision"))
				r.cluster.Change(func(set *v1.StackSet) { set.Spec.TrafficPrecision = int32(precision) })
				wantCarried(r, traffic.Normalise(next, precision)...)
			}
		}))
	}
}

func TestEveryRouterCanFollowEveryOther(t *testing.T) {
	for _, from := range samples() {
		for _, to := range samples() {
			if !sameRouter(from.router, to.router) {
				t.Run(from.name+" to "+to.name, func(t *testing.T) { handsOver(newRig(t, from), to) })
			}
		}
	}
}

// extras returns each sort of match and mirror, from the first Stack to the second.
func extras() []router.MatchAndMirror {
	tests := []v1.ValueMatch{{Name: "preview", Value: "yes"}}
	return []router.MatchAndMirror{
		{Candidate: 1, Match: []v1.Match{{Headers: tests}}},
		{Candidate: 1, Match: []v1.Match{{Cookies: tests}}},
		{Candidate: 1, Mirror: 25 * traffic.Percent},
		stickyExtra(),
	}
}

// release takes the routes through all that a release may ask of them.
func release(r *rig) {
	r.carry(all, 0, 0)
	for _, asked := range extras() {
		if r.read().CheckMatchAndMirror(asked) == nil {
			r.beginStep(asked)
			r.settle()
		}
	}
	r.goal.MatchAndMirror = router.MatchAndMirror{}
	r.carry(7500, 2500, 0)
	if r.read().CheckMatchAndMirror(stickyExtra()) == nil {
		r.beginStep(stickyExtra())
		r.settle()
		r.goal.MatchAndMirror = router.MatchAndMirror{}
	}
	r.carry(0, all, 0)
}

func isAskedByItsBlocks(r *rig) {
	routing := &r.set().Spec.Routing
	port, asked := r.router.Port(routing)
	portless, askedBySet := r.router.Traits().Portless, r.router.AskedBy(r.set())
	if portless != askedBySet || portless == asked {
		r.Fatalf("Portless is %v, but AskedBy is %v, and whether it has a port is %v", portless, askedBySet, asked)
	}
	if asked && port.IntValue() != 80 {
		r.Fatalf("its own blocks give the port %v, and asked is %v", port, asked)
	}
	if err := r.routers.Validate(routing); err != nil {
		r.Fatalf("the sample is invalid: %v", err)
	}
	for _, other := range samples() {
		set := sim.NewApp(other.ask)
		_, asked := r.router.Port(&set.Spec.Routing)
		if (asked || r.router.AskedBy(set)) && !sameRouter(other.router, r.router) {
			r.Fatalf("it is asked for by the blocks of %s", other.name)
		}
	}
}

func declaresItsWrites(r *rig) {
	release(r)
	routes, b := r.routes()
	routes.PlanRemoval(b, change.Task{})

	feature := r.router.Feature()
	rights := map[model.Kind][]model.Verb{model.KindService: model.AllWrites()} // Every StackSet has Services.
	for _, info := range feature.Kinds {
		rights[info.Kind] = info.Writes
	}
	for _, right := range feature.Rights {
		rights[right.Kind] = slices.Concat(rights[right.Kind], right.Verbs)
	}
	needed := map[change.Verb]model.Verb{
		change.Create: model.VerbCreate, change.Update: model.VerbPatch, change.Delete: model.VerbDelete,
	}
	for _, w := range slices.Concat(r.written, b.Writes) {
		kind := w.Key().Kind
		byTable := kind == model.KindStackSet && w.Verb == change.UpdateStatus
		if !byTable && !slices.Contains(rights[kind], needed[w.Verb]) {
			r.Fatalf("it declares no right to %s %s", w.Verb, w.Key())
		}
	}
}

// names implements model.Wanted.
type names map[model.Key]bool

func (n names) Want(kind model.Kind, name string) {
	n[model.Key{Kind: kind, Namespace: sim.Namespace, Name: name}] = true
}

func created(r *rig) []model.Key {
	var keys []model.Key
	for _, w := range r.written {
		if w.Verb == change.Create {
			keys = append(keys, w.Key())
		}
	}
	return keys
}

func tellsItsNames(r *rig) {
	told := names{}
	r.watch = func() {
		set := r.set()
		r.router.StackSetNames(set, told)
		for _, stack := range stackNames {
			r.router.StackNames(set, stack, &set.Spec.Routing, told)
		}
	}
	release(r)
	for _, key := range created(r) {
		if !told[key] {
			r.Fatalf("it creates %s, and does not tell that name", key)
		}
		if slices.Contains(stackNames, key.Name) && !r.options.Kinds.Info(key.Kind).NamedAfterStack {
			r.Fatalf("it creates %s, and does not declare the kind as NamedAfterStack", key)
		}
	}
}

func leavesForeignObjects(first *rig) {
	release(first)
	for _, key := range created(first) {
		r := newRig(first.failer, first.sample)
		foreign := r.options.Kinds.Info(key.Kind).New()
		foreign.SetName(key.Name)
		r.cluster.Put(foreign)
		release(r)
		if slices.ContainsFunc(r.written, func(w *change.Write) bool { return w.Key() == key }) {
			r.Fatalf("it writes to the foreign %s", key)
		}
		if !slices.ContainsFunc(r.findings, func(f change.Finding) bool { return f.Reason == v1.ReasonNameTaken }) {
			r.Fatalf("it does not report the foreign %s: %v", key, r.findings)
		}
	}
}

func readsWeightsBack(r *rig) {
	wantCarried(r, all, 0, 0)
	wantCarried(r, 2900, 100, 7000)
	wantCarried(r, 0, 1, all-1)
}

func wantCarried(r *rig, weights ...traffic.Weight) {
	r.carry(weights...)
	if !r.statusOnly() {
		r.setStatus(nil)
	}
	r.wantWeights(weights...)
	table := r.read()
	if table.InTransit() || table.Differs(weights) {
		r.Fatalf("the routes are still in transit: %q, %+v", table.Unconfirmed(), table.Shares)
	}
	for i, weight := range weights {
		if table.Grows(i, weight) || !table.Grows(i, weight+1) {
			r.Fatalf("Stack %d has %v, and could have %v without passing the gate", i, weight, table.Shares[i].Ungated)
		}
	}
	r.cluster.Now = r.cluster.Now.Add(time.Hour)
	r.wantNoWrites("at rest")
	if !table.PlanWeights(r.builder(table.Input), r.goal).Done() {
		r.Fatalf("the task of PlanWeights is not done at rest")
	}
}

func waitsToMove(r *rig) {
	r.carry(6000, 4000, 0)
	r.goal.Weights = traffic.Weights{0, 5000, 5000}
	r.wantWaiting(&r.goal.After, "Goal.After")

	table := r.read()
	if table.PlanWeights(r.builder(table.Input), router.Goal{Weights: r.goal.Weights, After: change.Blocked()}).Done() {
		r.Fatalf("the task of a move that is blocked is done")
	}
}

func staysWithoutWeights(r *rig) {
	r.carry(6000, 4000, 0)
	r.goal.Weights = nil
	if !r.statusOnly() {
		r.setStatus(r.input().StatusEntries(traffic.Weights{0, 0, all}))
	}
	r.wantNoWrites("without weights")
	r.wantWeights(6000, 4000, 0)
}

func wantServingIfSentTo(r *rig) {
	for i, share := range r.read().Shares {
		if r.proxySends(i) && !share.Serving {
			r.Fatalf("the proxy sends requests to %s, which does not count as serving", stackNames[i])
		}
	}
}

func servesUntilLetGo(r *rig) {
	r.carry(6000, 4000, 0)
	r.cluster.Now = r.cluster.Now.Add(time.Hour)
	var letGoAt time.Time
	r.watch = func() {
		wantServingIfSentTo(r)
		if letGoAt.IsZero() && !r.proxySends(0) {
			letGoAt = r.cluster.Now
		}
	}
	r.carry(0, 5000, 5000)
	share := r.read().Shares[0]
	if letGoAt.IsZero() || share.Serving {
		r.Fatalf("a Stack without weight goes on serving: %+v", share)
	}
	// Without objects there is no place for the time, and the planner counts from the Stack's status.
	if !r.statusOnly() && share.ChangedAt.Before(letGoAt) {
		r.Fatalf("the drain counts from %v, but the proxy let go at %v", share.ChangedAt, letGoAt)
	}
}

func matchesAndMirrors(r *rig) {
	r.carry(all, 0, 0)
	r.watch = func() {
		wantServingIfSentTo(r)
		r.wantWeights(all, 0, 0)
		routes, b := r.routes()
		has := routes.HasMatchAndMirror(r.goal.MatchAndMirror)
		if done := routes.PlanMatchAndMirror(b, r.goal.MatchAndMirror, change.Task{}).Done(); has != done {
			r.Fatalf("HasMatchAndMirror is %v, but whether its plan is done is %v", has, done)
		}
	}
	for _, asked := range extras() {
		if r.read().CheckMatchAndMirror(asked) != nil {
			continue
		}
		r.beginStep(asked)
		r.wantWaiting(&r.gate, "the gate")
		r.settle()
		if !r.read().HasMatchAndMirror(asked) || !r.proxySends(1) {
			r.Fatalf("%+v is neither refused nor routed", asked)
		}

		// An abort cannot wait for the gate, which the candidate may never pass.
		r.goal.MatchAndMirror = router.MatchAndMirror{}
		r.gate = change.Blocked()
		r.settle()
		if r.read().Shares[1].Serving {
			r.Fatalf("the candidate still serves after %+v is withdrawn", asked)
		}
	}
}

func namesItsCarriers(r *rig) {
	r.carry(all, 0, 0)
	start := len(r.written)
	r.carry(0, 3000, 7000)
	carriers := r.carriers()
	if r.statusOnly() {
		if made := created(r); len(made)+len(carriers) > 0 {
			r.Fatalf("it is StatusOnly, but makes %v and names %v", made, carriers)
		}
		return
	}
	for _, w := range r.written[start:] {
		// The labels of pods follow the weights, and are never read as such.
		if !slices.Contains(carriers, w.Key()) && w.Key().Kind != model.KindPod {
			r.Fatalf("a switch writes to %s, which is said to carry no weights", w.Key())
		}
	}
	for _, key := range created(r) {
		if !slices.Contains(carriers, key) {
			r.cluster.Delete(key.Kind, key.Name)
		}
	}
	r.setStatus(nil)
	r.wantWeights(0, 3000, 7000)

	routes, b := r.routes()
	routes.PlanRemoval(b, change.Task{})
	r.apply(b.Writes)
	if left := r.carriers(); left != nil {
		r.Fatalf("PlanRemoval leaves %v", left)
	}
}

func isPure(r *rig) {
	r.watch = func() {
		objects := change.Encode(r.cluster.All())
		table := r.read()
		shares := slices.Clone(table.Shares)
		plan := change.Encode(r.plan(table).Ordered())
		askEverything(table)
		for _, again := range []*router.Table{table, r.read()} {
			if !bytes.Equal(plan, change.Encode(r.plan(again).Ordered())) {
				r.Fatalf("the same objects give another plan")
			}
		}
		if !slices.Equal(shares, table.Shares) || !bytes.Equal(objects, change.Encode(r.cluster.All())) {
			r.Fatalf("asking or planning has changed the input")
		}
	}
	release(r)
}

func askEverything(table *router.Table) {
	for i := range table.Stacks {
		table.Routable(i)
		table.Pending(i)
		table.RouteIDs(&table.Stacks[i])
		table.RequestMetric(i, v1.MetricIngress)
	}
	for _, asked := range extras() {
		if table.CheckMatchAndMirror(asked) == nil {
			table.HasMatchAndMirror(asked)
		}
	}
	table.CheckWeights(table.Weights())
	table.Unreadable()
}

// switchTo asks for another router, and gives the Stacks its blocks if it routes by theirs.
func switchTo(r *rig, to sample) {
	r.routers = slices.Clone(builtin.Routers())
	for _, s := range []sample{r.sample, to} {
		at := slices.IndexFunc(r.routers, func(known router.Router) bool { return sameRouter(known, s.router) })
		r.routers[at] = s.router
	}
	r.sample = to
	r.followed = nil
	r.cluster.Change(sim.Unrouted, to.ask)
	r.addPods()
	if to.router.Traits().PerStack {
		for _, name := range stackNames {
			sim.Edit(r.cluster, name, func(stack *v1.Stack) { stack.Spec.Routing = r.set().Spec.Routing })
		}
	}
}

// handsOver plans without weights, so that the second router can only learn them from the first.
func handsOver(r *rig, to sample) {
	r.carry(7000, 3000, 0)
	r.cluster.Now = r.cluster.Now.Add(time.Hour)
	old := r.carriers()
	if !r.statusOnly() && !to.router.Traits().StatusOnly {
		r.setStatus(nil)
	}
	switchTo(r, to)
	r.goal.Weights = nil
	remaining := func() int {
		objects := r.cluster.All()
		return len(slices.DeleteFunc(slices.Clone(old), func(key model.Key) bool {
			return objects.Get(key.Kind, key.Name) == nil
		}))
	}

	var completeAt time.Time
	r.watch = func() {
		r.wantWeights(7000, 3000, 0)
		if completeAt.IsZero() && r.proxySends(0) && r.proxySends(1) {
			completeAt = r.cluster.Now
		}
		// A router without objects has had the weights in status.traffic all along, and no TTL applies to it.
		proven := !completeAt.IsZero() && (r.statusOnly() || r.cluster.Now.Sub(completeAt) >= switchTTL)
		if !proven && remaining() < len(old) {
			r.Fatalf("the first router loses an object at %v, and the second is complete since %v", r.cluster.Now, completeAt)
		}
	}
	for _, silent := range []bool{true, true, false} {
		r.silent = silent
		r.settle()
		r.cluster.Now = r.cluster.Now.Add(2 * switchTTL)
	}
	if r.statusOnly() {
		return
	}
	if remaining() > 0 {
		r.Fatalf("%d of the first router's objects remain", remaining())
	}
	r.routers = router.List{to.router}
	r.setStatus(nil)
	r.wantWeights(7000, 3000, 0)
}
