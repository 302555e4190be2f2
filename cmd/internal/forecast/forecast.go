// Package forecast tells what the controller would do with some manifests, and what is wrong with them.
// It runs the controller's own passes on a copy of the world, and stores nothing.
package forecast

import (
	"context"
	"io"
	"time"

	"github.com/stackshift-io/stackshift/controller/dryrun"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// Request is what to plan, and for which controller.
type Request struct {
	Paths []string
	Stdin io.Reader
	// Namespace is that of manifests which name none. With OnlyNamespace, they may name no other.
	Namespace     string
	OnlyNamespace bool
	// Cluster is nil for an empty one.
	Cluster *Cluster

	// Options lacks the endpoints, which are in EndpointsFile, and may lack the cluster domains.
	Options       model.Options
	EndpointsFile string
	// AnyController has each object planned by the controller that it asks for, whatever Options.ControllerID is.
	AnyController bool
	// AssumedTemplates names templates that count as there.
	AssumedTemplates []string
	Now              time.Time
}

// run is one plan in the making.
type run struct {
	Request
	report Report
	// server answers the controller's writes, and sends nothing.
	server dryrun.Client

	// index is the cluster with the manifests laid over it, and then with the writes of those planned so far.
	index   *model.Index
	outages model.Outages
	// unseen holds the kinds that the user may not list in a namespace, as keys with no name.
	unseen map[model.Key]bool
	// newNamespaces holds the namespaces that the files create.
	newNamespaces map[string]bool
	// endpoints holds those of EndpointsFile, and the one that stand-ins ask.
	endpoints model.Endpoints
	rules     celPrograms
	// referenced holds the manifests of the workloads and Services that StackSets name in spec.workloadRef.
	referenced []*manifest
}

func newRun(request Request) *run {
	return &run{
		Request: request,
		// The lists are empty and not nil, so that the JSON has [] and never null.
		report: Report{
			Offline:    request.Cluster == nil,
			Items:      []Item{},
			Problems:   []Problem{},
			PassedOver: []Skipped{},
			Notes:      []string{},
		},
		server:        dryrun.Client{Now: request.Now},
		index:         model.NewIndex(builtin.Kinds()),
		outages:       model.Outages{},
		unseen:        map[model.Key]bool{},
		newNamespaces: map[string]bool{},
		rules:         celPrograms{},
	}
}

// Run makes a plan. What is wrong with the manifests is in the report; an error means that there is no verdict.
func Run(ctx context.Context, request Request) (*Report, error) {
	r := newRun(request)
	r.readEndpoints()
	manifests, configuration := r.read()
	if err := r.load(ctx, manifests); err != nil {
		return nil, err
	}
	for _, m := range manifests {
		if err := r.admit(ctx, m); err != nil {
			return nil, err
		}
	}
	if err := r.layOverReferenced(ctx); err != nil {
		return nil, err
	}
	// Whatever refers to a refused manifest would only add false problems.
	if len(r.report.Problems) == 0 {
		r.layOver(manifests, configuration)
		r.planAll(ctx, manifests)
	}
	r.report.Valid = len(r.report.Problems) == 0
	return &r.report, nil
}

// planAll takes StackSets before experiments, which may name their new Stacks.
func (r *run) planAll(ctx context.Context, manifests []*manifest) {
	items := make([]Item, len(manifests))
	for i, m := range manifests {
		items[i] = Item{Change: changeOf(m.key, m.live, m.stored), File: plain(m.File), Line: m.Line}
		if m.isTemplate() {
			r.checkTemplate(m)
		}
	}
	for _, kind := range []model.Kind{model.KindStackSet, model.KindExperiment} {
		for i, m := range manifests {
			if m.key.Kind == kind {
				r.planOwner(ctx, m, &items[i])
			}
		}
	}
	r.report.Items = items
}

// mayExistUnseen reports whether an object may exist although it is not in the index.
func (r *run) mayExistUnseen(key model.Key) bool {
	return r.Cluster == nil || r.unseen[keyOf(key.Kind, key.Namespace, "")]
}

// keyOf returns an object's key, which has no namespace if the kind is cluster-scoped.
func keyOf(kind model.Kind, namespace, name string) model.Key {
	if kind == model.KindClusterTemplate {
		namespace = ""
	}
	return model.Key{Kind: kind, Namespace: namespace, Name: name}
}
