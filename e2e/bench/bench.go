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
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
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
	user     fleet.Client
	identity *rest.Config
	group    *process.Group
	standing fleet.Fleet
	table    *Table
}

// Run measures on the site in a directory. With an error, the table holds what was measured before it.
func Run(ctx context.Context, site string, o Options) (_ *Table, err error) {
	b := &bench{Options: o, table: &Table{Sources: o.Sources}}
	if err := errors.Join(o.Validate(), b.connect(site)); err != nil {
		return b.table, err
	}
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

func (b *bench) connect(site string) error {
	user, err := connection(site, userFile)
	if err != nil {
		return err
	}
	if b.identity, err = connection(site, controllerFile); err != nil {
		return err
	}
	b.user, err = fleet.NewClient(user)
	b.standing = b.user.Fleet(standingNamespace, "app", b.StackSets)
	return err
}

// prepare leaves the standing fleet in the cluster, and nothing else.
func (b *bench) prepare(ctx context.Context) error {
	if err := b.scratch(0).Clear(ctx); err != nil {
		return err
	}
	sets, err := b.user.Zalando.ZalandoV1().StackSets(standingNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	incomplete := func(set zv1.StackSet) bool { return set.Status.Stacks != versions }
	if len(sets.Items) == b.StackSets && !slices.ContainsFunc(sets.Items, incomplete) {
		return nil
	}
	b.say("Creating %d StackSets of %d Stacks", b.StackSets, versions)
	if err := b.standing.Clear(ctx); err != nil {
		return err
	}
	return b.passing(b.PopulateArgs...).with(ctx, b.Sources[0], func(ctx context.Context, c *controller) error {
		defer b.standing.MarkReady(ctx)()
		if err := b.standing.Populate(ctx, versions); err != nil {
			return err
		}
		if err := c.awaitRest(ctx); err != nil {
			return err
		}
		b.say("That took %s", describeWrites(c.writes(), b.StackSets, "StackSet"))
		return nil
	})
}

// passing returns the benchmark with more flags for its controllers. Those of the user still come last.
func (b *bench) passing(args ...string) *bench {
	with := *b
	with.Args = slices.Concat(args, b.Args)
	return &with
}

func (b *bench) scratch(size int) fleet.Fleet { return b.user.Fleet(scratchNamespace, "new", size) }

func (b *bench) say(format string, args ...any) {
	fmt.Fprintf(b.Progress, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
