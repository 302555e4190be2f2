package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The controller borrows fields of the objects that an import in place keeps, and a deploy tool must not apply those.

func (c *conversion) terms() workload.Terms {
	return builtin.Workloads().Referable(model.Kind(c.referent.kind.Name)).Terms()
}

// keepWorkload says how the workload opts in, and which of its fields are borrowed.
func (c *conversion) keepWorkload() {
	o, terms := c.referent, c.terms()
	o.leave("each new pod template of it is a release")
	c.caution("Opt in, and give the manifest that label too: %s", c.kubectl("label %s %s %s=%s",
		strings.ToLower(o.kind.Name), o.name, v1.LabelReleasedBy, c.StackSet.Name))
	for _, name := range slices.Sorted(maps.Keys(terms.Hold)) {
		c.borrow(o, name, "the controller sets it, so that an edit starts nothing by itself")
	}
	for _, name := range terms.InRelease {
		if _, holds := terms.Hold[name]; !holds {
			c.borrow(o, name, "a release sets it")
		}
	}
	if terms.SharesReplicas {
		c.caution("A deploy tool resets spec.replicas of %s to 1 when its manifest loses that field. "+
			"Make the tool forget it first, as with kubectl apply edit-last-applied.", o)
	}
}

// keepAutoscalers leaves the workload's autoscalers, and lists the fields by which a release holds them.
func (c *conversion) keepAutoscalers() {
	stillness := map[*Kind]model.Object{
		autoscalers: builtin.Kinds().Info(model.KindHPA).New(), scaledObjects: &loan.ScaledObject{},
	}
	for _, o := range slices.Concat(c.all(scaledObjects), c.all(autoscalers)) {
		target := o.at("spec", "scaleTargetRef")
		kind := cmp.Or(target.at("kind").text(), deployments.Name)
		scales := func(w *object) bool { return kind == w.kind.Name && target.at("name").text() == w.name }
		switch {
		case controllerOf(o) != nil:
		case scales(c.referent):
			o.leave("it goes on scaling %s", c.referent)
			c.holdAutoscaler(o, loan.Stillness(stillness[o.kind]))
		case scales(c.workload):
			o.leave("set its scaleTargetRef to %s", c.referent)
		}
	}
}

func (c *conversion) holdAutoscaler(o *object, stillness loan.Settings) {
	if !c.terms().SharesReplicas {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(stillness)) {
		c.borrow(o, name, "a release sets it, to keep the autoscaler still")
	}
	if o.kind == autoscalers {
		c.caution("A release starts only while %s of %s is at least twice the replicas.", loan.MaxReplicas, o)
	}
}

// keepServices leaves the Services to the team, unless a release can work only with one that spec.service has taken.
func (c *conversion) keepServices() {
	for _, o := range c.all(services) {
		switch {
		case !o.used || o.isOmitted() && !o.stays:
		case o.name == c.serviceName:
			o.leave("each revision's Service gets its ports")
		default:
			o.leave("it selects the pods of every revision, whatever their weights")
		}
	}
	shared := c.spec.Service
	if c.spec.Service = nil; c.serviceName != "" {
		c.handOverIfNeeded(shared)
	}
}

func (c *conversion) handOverIfNeeded(shared *v1.SharedService) {
	service := c.find(services, c.serviceName)
	switch {
	case !c.hasRouter() && c.releaser != nil && !c.weighted && c.spec.Release.Steps != nil:
		c.handServiceOver(shared, "keeps requests from the new pods until the promotion")
	case !c.hasRouter():
	case service != nil && applierOf(service, loan.Pin) != "":
		c.handServiceOver(shared, "is needed as "+applierOf(service, loan.Pin)+" applies the Service server-side")
	case service == nil || !service.live:
		c.caution("If the Service %s is applied server-side, as by Helm 4 or Flux, import from the cluster instead: "+
			"a release then needs spec.service.", c.serviceName)
	}
}

// handServiceOver leaves out the Service's metadata, which stays in the team's manifest.
func (c *conversion) handServiceOver(shared *v1.SharedService, why string) {
	c.spec.Service = &v1.SharedService{Name: shared.Name, Type: shared.Type, Ports: shared.Ports}
	c.caution("spec.service %s. Let it take the Service over: %s", why,
		c.kubectl("annotate service %s %s=%s", c.serviceName, v1.AnnotationAdoptBy, c.StackSet.Name))
	c.Borrowed = append(c.Borrowed, Omission{
		Object: services.Name + "/" + c.serviceName, Path: string(loan.Pin),
		Why: "the controller sets it. Remove it only once the StackSet owns the Service",
	})
}

// borrow lists a field to leave out of Git, and says if it is there now.
func (c *conversion) borrow(o *object, name model.FieldName, why string) {
	f, path := o.field, lendable(o).Field(name).Path
	if path == nil {
		path = strings.Split(string(name), ".")
	}
	for _, key := range path {
		f = f.child(key)
	}
	if manager := applierOf(o, name); manager != "" {
		why += ". Now " + manager + " applies it"
	} else if f.isSet() && !o.at("metadata", "uid").isSet() {
		why += ". Your manifest has it"
	}
	c.Borrowed = append(c.Borrowed, Omission{Object: o.String(), Path: string(name), Why: why})
}

func lendable(o *object) *model.Lendable {
	return builtin.Kinds().Info(model.Kind(o.kind.Name)).Lendable
}

// applierOf returns the tool that applies a field, as the controller would find it in the object's metadata.
func applierOf(o *object, name model.FieldName) string {
	metadata := o.at("metadata")
	lastApplied := metadata.at("annotations").child(corev1.LastAppliedConfigAnnotation).text()
	records := &model.Stub{ObjectMeta: metav1.ObjectMeta{
		ManagedFields: peek[[]metav1.ManagedFieldsEntry](metadata.at("managedFields")),
		Annotations:   map[string]string{corev1.LastAppliedConfigAnnotation: lastApplied},
	}}
	lendable(o).KeepAppliers(records)
	return lendable(o).Field(name).AppliedBy(records)
}
