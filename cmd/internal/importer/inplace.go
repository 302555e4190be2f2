package importer

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// An import in place leaves the workload, its Service and its autoscaler to the team. Routes and steps are read as in
// any other import, with a template that is never printed.

const (
	// longestRevision stands for the version of any revision, where only its length matters.
	longestRevision = "0123456789"
	notReferable    = "only a Deployment or a CloneSet is released in place: import it without --in-place"
)

// isReferable reports whether a workload is, or takes its pods from, one that spec.workloadRef can name.
func isReferable(workload *object) bool {
	return workload.kind == deployments || workload.kind == cloneSets ||
		workload.kind == rollouts && workloadRef(workload).isSet()
}

// referable omits the applications that cannot be released in place. If that is all of them, they stay to be refused.
func referable(apps []application) []application {
	var kept []application
	for _, app := range apps {
		if isReferable(app.workload) {
			kept = append(kept, app)
		} else {
			app.workload.omit(notReferable)
		}
	}
	if kept == nil {
		return apps
	}
	return kept
}

// convertInPlace is convert for a StackSet with spec.workloadRef.
func (c *conversion) convertInPlace() error {
	c.stack, c.Version = &v1.StackTemplateSpec{}, longestRevision
	if c.referent = c.findReferent(); c.referent == nil {
		return nil
	}
	c.readReferent()
	readRelease := c.planCanary
	if c.releaser != nil {
		readRelease = c.readIntent()
	}
	c.readService()
	c.readRoutes()
	nameErr := c.chooseName()
	readRelease()
	c.spec.StackTemplate = v1.StackTemplate{}
	c.spec.WorkloadRef = &v1.WorkloadRef{
		Kind: v1.Workload(c.referent.kind.Name), Name: c.referent.name, Service: c.serviceName,
	}
	c.retireReleaser()
	c.keepServices()
	c.stepByPods()
	c.keepWorkload()
	c.keepAutoscalers()
	c.warnOfStackNames()
	c.compareLabelsOfRelatedObjects()
	c.warnOfForbiddenKinds()
	c.collect()
	return nameErr
}

// findReferent returns the workload that the StackSet is to name. If there is none, it fails the input.
func (c *conversion) findReferent() *object {
	switch ref := workloadRef(c.workload); {
	case !isReferable(c.workload):
		c.workload.at("kind").fail(notReferable)
		return nil
	case c.workload.kind == rollouts:
		return c.referencedDeployment(ref)
	}
	return c.workload
}

// readReferent reads what Services and steps are matched against, and refuses what the controller would.
func (c *conversion) readReferent() {
	o, spec := c.referent, c.referent.at("spec")
	c.use(o)
	if generated(o) {
		o.at("metadata", "ownerReferences").fail("%s already belongs to a StackSet: edit that instead", o)
	}
	if len(spec.at("selector", "matchLabels").keys()) == 0 {
		spec.at("selector").fail("has no matchLabels, which the Service of each revision needs: add some")
	}
	if kind := spec.at("updateStrategy", "type"); kind.text() == "InPlaceOnly" {
		kind.fail("is InPlaceOnly, which allows no pod beside the old ones: use ReCreate or InPlaceIfPossible")
	}
	c.stack.PodTemplate = peek[corev1.PodTemplateSpec](spec.at("template"))
	pods := &c.stack.PodTemplate
	c.pods = []podTemplate{{spec.at("template"), pods, labels.Merge(pods.Labels, nil)}}
	c.readReplicas(c.workload.at("spec", "replicas"))
	if c.Name == "" {
		c.Name = o.at("metadata", "labels").child(v1.LabelReleasedBy).text()
	}
	if own := c.workload.at("spec"); c.workload != o {
		own.at("selector").markTaken()
		own.at("paused").omitUnless(noPause, false)
		own.at("minReadySeconds").omitUnless("the Deployment's own counts: set it there", 0)
		own.at("revisionHistoryLimit").omitUnless("stackLifecycle.limit counts the revisions", defaultHistory)
	}
}

// planCanary gives a workload that had no releaser a first plan.
func (c *conversion) planCanary() {
	first, second := v1.Step{Approve: true}, v1.Step{Wait: &metav1.Duration{Duration: time.Minute}}
	if c.hasRouter() {
		first.Weight, second.Weight = new(v1.Weight(10)), new(v1.Weight(50))
	} else {
		first.Replicas, second.Replicas = new(intstr.FromInt32(1)), new(intstr.FromString("50%"))
	}
	c.spec.Release = &v1.Release{Steps: []v1.Step{first, second}}
}

// stepByPods turns the weights of a release that has nothing to carry them into sizes.
func (c *conversion) stepByPods() {
	steps := c.spec.Release.Steps
	if c.hasRouter() || c.spec.Service != nil || steps == nil {
		return
	}
	var weight v1.Weight
	for i := range steps {
		step := &steps[i]
		weight, step.Weight = ptr.Deref(step.Weight, weight), nil
		switch {
		case step.Replicas != nil:
		case weight > 0:
			step.Replicas = new(intstr.FromString(fmt.Sprintf("%.0f%%", math.Ceil(float64(weight)))))
		default:
			step.Replicas = new(intstr.FromInt32(1))
		}
	}
	c.caution("With no router, a step's new pods take their share of the work as soon as they are ready. " +
		"They come on top of the old ones, so 50%% of the replicas is a third of all pods.")
}

// retireReleaser says how the workload comes to run its own pods, with no other controller at work on it.
func (c *conversion) retireReleaser() {
	size := c.referent.at("spec", "replicas")
	switch {
	case c.releaser == nil:
		if size.equalsAny(0) {
			c.caution("Scale %s up, as it is taken over only with a ready pod.", c.referent)
		}
		return
	case c.releaser.kind == kruiseRollouts:
		c.caution("First delete %s, between two releases: in mid-release Kruise would roll the new version out.",
			c.releaser)
		return
	case c.releaser.kind == canaries:
		c.caution("First delete %s with --cascade=orphan, between two releases. "+
			"Then scale %s to %d, and wait for its pods.", c.releaser, c.referent, c.size())
	default:
		c.caution("First set workloadRef.scaleDown of %[1]s to never, scale %[2]s to %[3]d, and wait for its pods. "+
			"Then delete %[1]s with --cascade=orphan, between two releases. %[2]s adopts its pods and ends them, "+
			"so the next step must follow at once.", c.releaser, c.referent, c.size())
	}
	if c.serviceName != "" {
		selector := peek[map[string]string](c.referent.at("spec", "selector", "matchLabels"))
		c.caution("Then have the Service select those pods, and keep it in your manifests: %s",
			c.kubectl("set selector service %s %s", c.serviceName, labels.Set(selector)))
	}
}

// warnOfStackNames points out the queries that look for a workload with the name of a Stack.
func (c *conversion) warnOfStackNames() {
	namesStack := func(template Template) bool { return strings.Contains(string(encode(template)), "{{candidate.name}}") }
	if slices.ContainsFunc(c.Templates, namesStack) {
		c.caution("A query goes by {{candidate.name}}, which names a Stack and no workload. "+
			"Have it select the pods whose label %s is {{candidate.version}}.", model.LabelRevision)
	}
}

// versionLabel returns the label that tells the pods of one version from the others.
func (c *conversion) versionLabel() string {
	if c.InPlace {
		return model.LabelRevision
	}
	return v1.LabelStackVersion
}

// kubectl returns a command line for the application's namespace.
func (c *conversion) kubectl(format string, args ...any) string {
	line := "kubectl " + fmt.Sprintf(format, args...)
	if c.Namespace != "" {
		line += " --namespace " + c.Namespace
	}
	return line
}
