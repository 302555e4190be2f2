package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/controller/apply"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
)

// Round is how much simulated time passes between two passes.
const Round = time.Second

// Simulation is a cluster, Kubernetes' own controllers, and one daemon.
type Simulation struct {
	*Cluster
	Config

	// ReadyAtMost limits the ready pods or groups of workloads, by name.
	ReadyAtMost map[string]int32
	// Ailments says why the others are not ready, by the same names.
	Ailments map[string]Ailment
	// Troubles holds the trouble of pods in groups, by pod name. It also applies to a later pod of the same name.
	// That of the pods of a team's own workload is by image.
	Troubles map[string]Trouble
	// Load is the size that an autoscaler wants for a workload, by name.
	Load map[string]int32
	// Values is what Endpoint answers, by query. Any other query has no data.
	Values map[string][]float64
	// RateLimit makes Endpoint throttle every measurement, unless it is nil.
	RateLimit *RateLimit
	// JobsEnd is how Jobs end: at first they complete. While it is empty they go on running.
	JobsEnd batchv1.JobConditionType
	// Gateway is how HTTPRoutes are answered.
	Gateway Gateway
	// Receivers is the operator's file of them. Replies says what one does with a try, and if it is nil they accept all.
	Receivers model.Receivers
	Replies   func(model.Delivery) Reply

	// Received holds every message that a receiver has taken, and Dropped is the daemon's count of overflow.
	Received []model.Delivery
	Dropped  int64
	// Sent holds every write that the daemon has sent, and Events every event.
	Sent   []Sent
	Events []change.Event

	daemon *daemon
	faults faultState
	// answers holds the statuses that the gateway has yet to write, by route.
	answers map[types.UID]answer
	// draining holds the pods that a drain wants gone.
	draining map[types.UID]bool
}

// Config sets a simulation up.
type Config struct {
	Options model.Options
	Outages model.Outages
	// PodsForbidden gives the daemon a role that may not list the pods of Deployments and CloneSets.
	PodsForbidden bool
	// Lag holds the daemon's cache of some kinds back.
	Lag map[model.Kind]time.Duration
	// GatewayLag is how long the gateway takes to answer, from the round after a write.
	GatewayLag time.Duration
	// Faults spoils writes.
	Faults Faults
	// Sabotage breaks the daemon, to show that the simulation notices.
	Sabotage Sabotage
}

// Sabotage turns safeguards off.
type Sabotage struct {
	SegmentOrder, Barrier, Fence bool
	// WakeUps has the daemon miss the changes in the cache, and Deadlines those that time brings.
	WakeUps, Deadlines bool
	// Misread, if set, changes a copy of each object before a pass is given it.
	Misread func(model.Object)
}

// Sent is a write with its outcome.
type Sent struct {
	change.Write
	change.Outcome
}

// DefaultOptions turns every feature on.
func DefaultOptions() model.Options {
	options := builtin.DefaultOptions()
	options.ClusterDomains = []string{"example.org"}
	options.SourceSwitchTTL = 30 * time.Second
	options.Endpoints = model.Endpoints{Endpoint: {}}
	for _, flag := range builtin.Flags() {
		if flag.EnablesSupport() {
			options.Flags.Turn(flag.Name, true)
		}
	}
	return options
}

// New returns a simulation of an empty cluster.
func New(config Config) *Simulation {
	// A test may change the flags of one simulation, and forks share a config.
	config.Options.Flags = maps.Clone(config.Options.Flags)
	checks := invariants.Options{
		SyncedAnnotations: config.Options.Flags.List(skipper.FlagSyncedAnnotations),
		BackendWeightsKey: config.Options.Flags.Text(skipper.FlagBackendWeightsKey),
	}
	for _, lag := range config.Lag {
		checks.Staleness = max(checks.Staleness, lag+2*Round)
	}
	return &Simulation{
		Cluster:     NewCluster(checks),
		Config:      config,
		ReadyAtMost: map[string]int32{},
		Ailments:    map[string]Ailment{},
		Load:        map[string]int32{},
		Values:      map[string][]float64{},
		JobsEnd:     batchv1.JobComplete,
		Troubles:    map[string]Trouble{},
		answers:     map[types.UID]answer{},
	}
}

// Fork returns a simulation of the cluster as it is now, with a fresh daemon and checker.
func (s *Simulation) Fork(config Config) *Simulation {
	fork := New(config)
	fork.Now = s.Now
	fork.Admit = s.Admit
	fork.Always = s.Always
	fork.version = s.version
	fork.audit = s.audit.clone()
	fork.objects = maps.Clone(s.objects)
	fork.ReadyAtMost = maps.Clone(s.ReadyAtMost)
	fork.Ailments = maps.Clone(s.Ailments)
	fork.Load = maps.Clone(s.Load)
	fork.Values = maps.Clone(s.Values)
	fork.RateLimit = s.RateLimit
	fork.JobsEnd = s.JobsEnd
	fork.Troubles = maps.Clone(s.Troubles)
	fork.Gateway = s.Gateway
	fork.Receivers, fork.Replies = s.Receivers, s.Replies
	// The checker excuses writes that may not have seen a recent change. The objects are dated an hour back,
	// so that it judges the fork's first writes in full.
	for _, obj := range s.All() {
		fork.checker.Observe(invariants.Change{New: forChecker(obj), At: s.Now.Add(-time.Hour)})
	}
	return fork
}

// daemon is all that a process holds in memory.
type daemon struct {
	cache *snapshot.Cache
	// pending holds the changes that the cache has yet to see, and seen is how much of the history has gone into it.
	pending []revision
	seen    int
	owners  map[model.Owner]*ownerState
	// wakeAt is the earliest deadline that the last round's plans named.
	wakeAt time.Time
}

type ownerState struct {
	applier apply.Applier
	memo    model.Memo
	pool    pool
	pods    inspection
	outbox  outbox
	// rest is nil unless the last pass had nothing to do, and nothing has woken the owner since.
	rest *rest
}

// Restart replaces the daemon with one that knows nothing.
func (s *Simulation) Restart() { s.daemon = nil }

// refresh brings the cache as far as its lag allows. A new process lists the present, whatever the lag.
func (s *Simulation) refresh() *daemon {
	if s.daemon == nil {
		s.daemon = &daemon{
			seen:   len(s.history),
			owners: map[model.Owner]*ownerState{},
		}
		s.daemon.cache = snapshot.NewCache(&s.Options, s.disturb)
		for _, obj := range s.All() {
			s.daemon.pending = append(s.daemon.pending, revision{object: obj})
		}
		slices.SortFunc(s.daemon.pending, func(a, b revision) int { return versionOf(a.object) - versionOf(b.object) })
	}
	d := s.daemon
	d.pending = append(d.pending, s.history[d.seen:]...)
	d.seen = len(s.history)
	newest := map[model.Kind]model.Object{}
	for _, r := range d.pending {
		newest[model.KindOf(r.object)] = r.object
	}
	d.pending = slices.DeleteFunc(d.pending, func(r revision) bool {
		kind := model.KindOf(r.object)
		lag := s.Lag[kind]
		if lag > 0 && newest[kind] == r.object {
			// The newest change of a kind lags one round more, so the cache shows only a part of a pass's writes.
			// That is harder for the controller than seeing none of them.
			lag += Round
		}
		watched := s.Options.Enabled(kind)
		_, unreadable := s.Outages[kind]
		switch {
		case !watched || unreadable: // The cache never sees the change.
		case r.at.Add(lag).After(s.Now):
			return false
		case r.deleted:
			d.cache.Delete(r.object)
		default:
			d.cache.Put(received(r.object))
		}
		return true
	})
	return d
}

func versionOf(obj model.Object) int {
	version, _ := strconv.Atoi(obj.GetResourceVersion()) // The cluster has set it.
	return version
}

// Container returns a StackSet's container as the daemon would see it now.
func (s *Simulation) Container(set model.Object) *model.Container {
	c, err := s.refresh().cache.Container(model.OwnerOf(set), &snapshot.Barrier{})
	if err != nil {
		return nil
	}
	c.Outages, c.Receivers = s.Outages, s.Receivers
	return c
}

// Step lets one round go by: Kubernetes acts, and then the daemon makes a pass over each StackSet
// and each free-standing experiment.
// It reports whether the daemon wrote anything or has yet to see something, or an answer or a label is due.
func (s *Simulation) Step() (busy bool) {
	s.Now = s.Now.Add(Round)
	version := s.version
	sent := len(s.Sent)
	s.act()
	d := s.refresh()
	d.wakeAt = time.Time{}
	owners := d.cache.Owners()
	slices.SortFunc(owners, func(a, b model.Owner) int { return strings.Compare(string(a.UID), string(b.UID)) })
	for _, owner := range owners {
		if s.daemon == d {
			busy = s.pass(d, owner) || busy
		}
	}
	s.landLateWrites(false)
	owed := len(d.pending) > 0 || len(s.answers) > 0 || s.labelsSettle(d.wakeAt)
	return busy || owed || s.version != version || len(s.Sent) != sent
}

// pass runs the controller once for one owner.
// It reports whether another pass is needed: this one was put off, or a measurement, a report or a delivery is due.
func (s *Simulation) pass(d *daemon, owner model.Owner) bool {
	ctx, crash := context.WithCancel(context.Background())
	defer crash()
	state := d.owners[owner]
	if state == nil {
		state = &ownerState{}
		d.owners[owner] = state
	}
	applier := &state.applier
	applier.API = api{
		cluster: s.Cluster,
		send:    func(write func() (model.Object, error)) (model.Object, error) { return s.send(write, crash) },
	}
	applier.Now = s.clock
	applier.Observe = func(w *change.Write, o *change.Outcome) { s.Sent = append(s.Sent, Sent{*w, *o}) }

	var unsettled []model.Key
	if !s.Sabotage.Fence {
		unsettled = applier.Settle(ctx)
	}
	if s.daemon != d {
		return true
	}
	s.refresh()
	if s.Sabotage.Barrier {
		applier.Barrier = snapshot.Barrier{}
	}
	c, err := d.cache.Container(owner, &applier.Barrier)
	if err != nil {
		return errors.Is(err, snapshot.ErrBehind)
	}
	s.measure(&state.pool)
	c.Memo = state.memo
	c.Unsettled = unsettled
	c.Outages = s.Outages
	c.Readings = slices.Clone(state.pool.readings)
	c.Receivers, c.Receipts = s.Receivers, s.deliver(&state.outbox)
	c = s.Sabotage.misread(c)
	c.Pods = s.inspect(&state.pods, c)
	c.Listed = controller.ListPods(ctx, s, c)
	c.Watched = true
	var writer controller.Writer = applier
	if s.Sabotage.SegmentOrder {
		writer = nameOrder{applier}
	}
	if state.rest.lasts(c, s.Now) && s.Sabotage.Misread == nil {
		s.checkRest(ctx, c, state.rest)
		d.wake(state.rest.wakeAt)
		return false
	}
	result := controller.Pass(ctx, c, writer, s.clock)
	if s.Sabotage.Deadlines {
		result.RecheckAt = time.Time{}
	}
	state.rest = restAfter(c, &result)
	state.memo = result.Container.Memo
	s.Events = append(s.Events, result.Events...)
	state.pool.want(result.Measurements, result.Failed || unsettled != nil)
	d.wake(wakeAt(&result))
	for _, count := range result.Dropped {
		s.Dropped += count
	}
	delivering := state.outbox.want(result.Deliveries)
	isDue := func(request model.MeasurementRequest) bool { return !request.NotBefore.After(s.Now) }
	return s.wantPods(&state.pods, result.PodQueries) || slices.ContainsFunc(result.Measurements, isDue) || delivering
}

func (s *Simulation) clock() time.Time { return s.Now }

// maxRounds is far more than any scenario needs to come to rest.
const maxRounds = 400

// Settle steps until nothing more happens, short of waiting for a deadline. It fails if that never
// comes, or if requests are then left to fail.
func (s *Simulation) Settle() error {
	for range maxRounds {
		if s.Step() || s.skipToPush() {
			continue
		}
		if len(s.Outages) > 0 {
			return nil // The controller cannot see all that the checker does.
		}
		return errors.Join(asError(s.checker.Neglect()), s.audit.unmended(s.Cluster))
	}
	if len(s.Sent) == 0 {
		return errors.New("the cluster does not come to rest")
	}
	last := s.Sent[len(s.Sent)-1]
	return fmt.Errorf("the cluster does not come to rest: the last write was to %s %s, %s %s",
		last.Verb, last.Key(), last.Result, last.Error)
}

// Wait lets time go by, and settles at each deadline on the way.
func (s *Simulation) Wait(duration time.Duration) error {
	end := s.Now.Add(duration)
	for {
		if err := s.Settle(); err != nil || !s.Now.Before(end) {
			return err
		}
		next, before := end, s.Now
		wake := s.daemon.wakeAt
		if !wake.IsZero() && wake.Before(end) {
			next = wake
		}
		// Step adds a round, so the next pass comes exactly at the deadline, where an off-by-one would show.
		// One round comes before that, which shows any earlier deadline that no plan has named.
		s.Now = model.Later(s.Now, next.Add(-Round))
		if next.Sub(before) > 2*Round {
			s.Now = next.Add(-2 * Round)
		}
	}
}
