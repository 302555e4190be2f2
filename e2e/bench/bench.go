// Package bench measures a controller's binary from outside, on a real API server and through a counting proxy.
package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

const (
	// versions is the number of Stacks in each StackSet of the standing fleet.
	versions = 3
	// The standing fleet lasts. What a phase adds goes in the scratch namespace, which the next one finds empty.
	standingNamespace = "standing"
	scratchNamespace  = "scratch"
)

// phase is one measurement. Each starts controllers of its own, so any can run without the others.
type phase struct {
	name string
	run  func(*bench, context.Context) error
	// alone means that it does without the standing fleet.
	alone bool
}

var phases = []phase{
	{name: "populate", run: func(*bench, context.Context) error { return nil }},
	{name: "idle", run: (*bench).idle},
	{name: "switch", run: (*bench).switches},
	{name: "releases", run: (*bench).releases},
	{name: "approvals", run: (*bench).approvals},
	{name: "withdrawals", run: (*bench).withdrawals},
	{name: "restart", run: (*bench).restart},
	{name: "dashboard", run: (*bench).dashboard},
	{name: "analyses", run: (*bench).analyses},
	{name: "writes", run: (*bench).writes},
	{name: "burst", run: (*bench).burst},
	{name: "foreign", run: (*bench).foreign},
	{name: "groups", run: (*bench).groups, alone: true},
}

// Phases returns the names of all phases, in the order in which they run.
func Phases() []string {
	var names []string
	for _, p := range phases {
		names = append(names, p.name)
	}
	return names
}

type bench struct {
	Options
	site     string
	user     fleet.Client
	store    fleet.Store
	identity *rest.Config
	group    *process.Group
	standing fleet.Fleet
	table    *Table
}

// Run measures on the site in a directory. With an error, the table holds what was measured before it.
func Run(ctx context.Context, site string, o Options) (_ *Table, err error) {
	b := &bench{Options: o, site: site, table: &Table{Sources: o.Sources}}
	if err := errors.Join(o.Validate(), b.connect()); err != nil {
		return b.table, err
	}
	store, err := openStore(site)
	if err != nil {
		return b.table, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	b.store = fleet.Store{KV: store}
	if b.group, err = process.NewGroup(); err != nil {
		return b.table, err
	}
	defer func() { err = errors.Join(err, b.group.Close()) }()
	for _, p := range phases {
		if !slices.Contains(o.Phases, p.name) {
			continue
		}
		b.say("Phase %s", p.name)
		if !p.alone {
			err = b.prepare(ctx)
		}
		if err == nil {
			err = p.run(b, ctx)
		}
		if err != nil {
			return b.table, fmt.Errorf("phase %s: %w", p.name, err)
		}
	}
	return b.table, nil
}

func (b *bench) connect() error {
	user, err := connection(b.site, userFile)
	if err != nil {
		return err
	}
	if b.identity, err = connection(b.site, controllerFile); err != nil {
		return err
	}
	b.user, err = fleet.NewClient(user)
	b.standing = b.fleet(standingNamespace, "app", b.StackSets)
	return err
}

// prepare leaves the standing fleet in the cluster, and nothing else.
func (b *bench) prepare(ctx context.Context) error {
	if err := b.store.Empty(ctx, scratchNamespace); err != nil {
		return err
	}
	// The twins are seeded last.
	twins := b.twinsOf(b.standing)
	wanted := []string{b.standing.Names[b.StackSets-1], twins.Names[len(twins.Names)-1]}
	if b.exists(ctx, wanted[0]) && b.exists(ctx, wanted[1]) &&
		!b.exists(ctx, b.fleet("", "app", b.StackSets+1).Names[b.StackSets]) {
		return nil
	}
	b.say("Seeding %d StackSets of %d Stacks", b.StackSets, versions)
	return b.seed(ctx, b.standing, func(first fleet.Fleet, ctx context.Context) error {
		return first.Populate(ctx, versions)
	})
}

func (b *bench) exists(ctx context.Context, standing string) bool {
	_, err := b.user.Zalando.ZalandoV1().StackSets(standingNamespace).Get(ctx, standing, metav1.GetOptions{})
	return err == nil
}

// seed fills a fleet's namespace with that and its twins. A controller makes one StackSet, and all are copies of it.
func (b *bench) seed(ctx context.Context, f fleet.Fleet, build func(fleet.Fleet, context.Context) error) error {
	if err := b.store.Empty(ctx, f.Namespace); err != nil {
		return err
	}
	first, maker := f.Part(0, 1), b.passing("--namespace="+f.Namespace)
	maker.Interval = min(b.Interval, time.Second)
	err := maker.with(ctx, b.Sources[0], func(ctx context.Context, c *controller) error {
		defer first.MarkReady(ctx)()
		if err := build(first, ctx); err != nil {
			return err
		}
		return c.awaitRest(ctx)
	})
	if err != nil {
		return err
	}
	model, err := first.Model(ctx)
	if err != nil {
		return err
	}
	if err := b.store.Seed(ctx, model, f.Part(1, len(f.Names))); err != nil {
		return err
	}
	if err := b.store.Seed(ctx, model.Unmanaged(), b.twinsOf(f)); err != nil {
		return err
	}
	return f.AwaitSeeded(ctx)
}

// passing returns the benchmark with more flags for its controllers. Those of the user still come last.
func (b *bench) passing(args ...string) *bench {
	with := *b
	with.Args = slices.Concat(args, b.Args)
	return &with
}

func (b *bench) fleet(namespace, prefix string, size int) fleet.Fleet {
	f := b.user.Fleet(namespace, prefix, size)
	f.Shape = b.Shape
	return f
}

func (b *bench) scratch(size int) fleet.Fleet { return b.fleet(scratchNamespace, "new", size) }

func (b *bench) say(format string, args ...any) {
	fmt.Fprintf(b.Progress, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
