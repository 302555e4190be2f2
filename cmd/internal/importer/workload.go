package importer

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	lwsPrefix = "leaderworkerset.sigs.k8s.io/"
	noPause   = "a StackSet cannot be paused outside a release"

	// These are the defaults of progressDeadlineSeconds and revisionHistoryLimit.
	defaultDeadline = 600
	defaultHistory  = 10
)

func (c *conversion) readWorkload() {
	if generated(c.workload) {
		owners := c.workload.at("metadata", "ownerReferences")
		owners.fail("%s already belongs to a StackSet: edit that instead", c.workload)
	}
	spec := c.workload.at("spec")
	c.StackSet.Labels = takeMetadata(c.workload.at("metadata", "labels"))
	c.readReplicas(spec.at("replicas"))
	if c.workload.kind == leaderWorkerSets {
		c.readGroups(spec)
		return
	}
	c.stack.MinReadySeconds = take[int32](spec.at("minReadySeconds"))
	spec.at("revisionHistoryLimit").omitUnless(
		"stackLifecycle.limit counts Stacks, and not the revisions of one", defaultHistory)
	switch c.workload.kind {
	case deployments:
		c.readDeployment(spec)
	case cloneSets:
		c.readCloneSet(spec)
	default:
		c.readRollout(spec)
	}
}

func (c *conversion) readReplicas(f field) {
	if primary := c.primary(); primary != nil {
		f.omit("%s serves, and gives the size", primary)
		c.stack.Replicas = new(max(1, peek[int32](primary.at("spec", "replicas"))))
		return
	}
	c.stack.Replicas = take[*int32](f)
	if c.stack.Replicas != nil && *c.stack.Replicas < 1 {
		c.stack.Replicas = nil
		f.omit("a Stack with traffic needs a pod, so it starts with one: set replicas to what the load needs")
	}
}

// size returns the number of pods or groups that the first Stack starts with.
func (c *conversion) size() int32 { return ptr.Deref(c.stack.Replicas, 1) }

func (c *conversion) readDeployment(spec field) {
	c.readPods(spec.at("template"), &c.stack.PodTemplate, nil)
	c.readSelector(spec.at("selector"))
	spec.at("paused").omitUnless(noPause, false)
	spec.at("progressDeadlineSeconds").omitUnless("only the steps of a release have a deadline", defaultDeadline)
	strategy := spec.at("strategy")
	if strategy.equalsAny(defaultStrategy(), struct{}{}) {
		strategy.markTaken()
	} else {
		c.stack.Strategy = take[*appsv1.DeploymentStrategy](strategy)
	}
	if strategy.at("type").text() == string(appsv1.RecreateDeploymentStrategyType) {
		c.caution("Recreate holds within one Stack only. The new pods start beside the old ones, as do those of each " +
			"later Stack.")
	}
}

func defaultStrategy() map[string]any {
	return map[string]any{
		"type":          "RollingUpdate",
		"rollingUpdate": map[string]any{"maxSurge": "25%", "maxUnavailable": "25%"},
	}
}

func (c *conversion) readCloneSet(spec field) {
	c.readPods(spec.at("template"), &c.stack.PodTemplate, nil)
	c.readSelector(spec.at("selector"))
	spec.at("updateStrategy", "partition").omitUnless(
		"it would hold back the new CloneSet's updates: write batches as release.steps", 0, "0%")
	spec.at("updateStrategy", "paused").omitUnless(noPause, false)
	spec.at("scaleStrategy", "podsToDelete").omit("it names pods of the old CloneSet")
	spec.at("lifecycle").omitUnless("lifecycle hooks are not passed on to a Stack's CloneSet", struct{}{})
	c.stack.Workload = v1.WorkloadCloneSet
	cloneSet := &v1.CloneSet{
		UpdateStrategy: takeRaw(spec.at("updateStrategy"),
			"type", "maxUnavailable", "maxSurge", "priorityStrategy", "scatterStrategy", "inPlaceUpdateStrategy"),
		ScaleStrategy: takeRaw(spec.at("scaleStrategy"), "maxUnavailable", "disablePVCReuse"),
	}
	for _, claim := range c.readClaims(spec.at("volumeClaimTemplates")) {
		cloneSet.VolumeClaimTemplates = append(cloneSet.VolumeClaimTemplates, runtime.RawExtension{Raw: encode(claim)})
	}
	if string(encode(cloneSet)) != "{}" {
		c.stack.CloneSet = cloneSet
	}
}

// takeRaw takes the named entries of a mapping as raw JSON. It returns nil if none of them is set.
func takeRaw(f field, names ...string) *runtime.RawExtension {
	kept := map[string]any{}
	for _, name := range names {
		if f.at(name).isSet() {
			kept[name] = take[any](f.at(name))
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return &runtime.RawExtension{Raw: encode(kept)}
}

func (c *conversion) readClaims(list field) (claims []v1.ClaimTemplate) {
	for _, item := range list.items() {
		for _, name := range []string{"apiVersion", "kind", "status"} {
			item.at(name).markTaken()
		}
		claim := v1.ClaimTemplate{Spec: take[corev1.PersistentVolumeClaimSpec](item.at("spec"))}
		claim.Name = take[string](item.at("metadata", "name"))
		claim.Labels = takeMetadata(item.at("metadata", "labels"))
		claim.Annotations = takeMetadata(item.at("metadata", "annotations"))
		claims = append(claims, claim)
		c.caution("The new pods get new, empty claims. No data is copied.")
	}
	return claims
}

func (c *conversion) readRollout(spec field) {
	spec.at("paused").omitUnless(noPause, false)
	pods, selector := spec.at("template"), spec.at("selector")
	ref := spec.at("workloadRef")
	if ref.isSet() {
		referenced := c.referencedDeployment(ref)
		if referenced == nil {
			return
		}
		pods.omit("workloadRef gives the pods")
		pods = c.readReferencedDeployment(referenced)
	}
	c.readPods(pods, &c.stack.PodTemplate, nil)
	c.readSelector(selector)
}

// referencedDeployment returns the Deployment that a Rollout's workloadRef names. If there is none, it fails the field.
func (c *conversion) referencedDeployment(ref field) *object {
	ref.at("apiVersion").markTaken()
	ref.at("scaleDown").omitUnless("the import scales nothing down", "never")
	referenced := c.find(deployments, take[string](ref.at("name")))
	if take[string](ref.at("kind")) != deployments.Name || referenced == nil {
		ref.fail("names no Deployment that was found: add it to the files, or copy its pods to spec.template")
		return nil
	}
	return referenced
}

// readReferencedDeployment reads the Deployment that a Rollout's workloadRef names, and returns its pod template.
func (c *conversion) readReferencedDeployment(deployment *object) field {
	c.use(deployment)
	c.compareLabels(deployment)
	spec := deployment.at("spec")
	defaults := map[string]any{
		"progressDeadlineSeconds": defaultDeadline,
		"revisionHistoryLimit":    defaultHistory,
		"strategy":                defaultStrategy(),
	}
	for _, name := range spec.keys() {
		if name != "template" && name != "selector" {
			spec.at(name).omitUnless("the Rollout takes only the pods from this Deployment", defaults[name])
		}
	}
	c.readSelector(spec.at("selector"))
	return spec.at("template")
}

// readGroups converts the spec of a LeaderWorkerSet.
func (c *conversion) readGroups(spec field) {
	template := spec.at("leaderWorkerTemplate")
	annotations := c.workload.at("metadata", "annotations")
	group := &v1.Group{}
	group.Size = take[*int32](template.at("size"))
	group.RestartPolicy = oneOf(template.at("restartPolicy"),
		v1.RecreateGroupOnPodRestart, v1.RecreateGroupAfterStart, v1.RestartNone, "Default")
	group.StartupPolicy = oneOf(spec.at("startupPolicy"), v1.StartupLeaderCreated, v1.StartupLeaderReady)
	group.SubdomainPolicy = oneOf(spec.at("networkConfig", "subdomainPolicy"),
		v1.SubdomainShared, v1.SubdomainUniquePerReplica)
	group.ExclusiveTopology = take[string](annotations.child(lwsPrefix + "exclusive-topology"))
	group.VolumeClaimTemplates = c.readClaims(template.at("volumeClaimTemplates"))
	retention := template.at("persistentVolumeClaimRetentionPolicy")
	group.PersistentVolumeClaimRetentionPolicy = take[*v1.ClaimRetentionPolicy](retention)
	c.stack.Group = group
	if group.RestartPolicy == "Default" {
		group.RestartPolicy = v1.RestartNone
	}
	afterStart := annotations.child(lwsPrefix + "experimental-recreate-group-after-start")
	if afterStart.isSet() && group.RestartPolicy != v1.RestartNone {
		afterStart.markTaken()
		group.RestartPolicy = v1.RecreateGroupAfterStart
	}
	sub := template.at("subGroupPolicy")
	if sub.isSet() {
		group.SubGroup = &v1.SubGroup{
			Size:              take[int32](sub.at("subGroupSize")),
			Type:              oneOf(sub.at("subGroupPolicyType"), v1.SubGroupLeaderWorker, v1.SubGroupLeaderExcluded),
			ExclusiveTopology: take[string](annotations.child(lwsPrefix + "subgroup-exclusive-topology")),
		}
	}
	oneOf(spec.at("rolloutStrategy", "type"), "RollingUpdate")
	rolling := spec.at("rolloutStrategy", "rollingUpdateConfiguration")
	update := v1.GroupRollingUpdate{
		MaxUnavailable: take[*intstr.IntOrString](rolling.at("maxUnavailable")),
		MaxSurge:       take[*intstr.IntOrString](rolling.at("maxSurge")),
		Partition:      take[int32](rolling.at("partition")),
	}
	if update != (v1.GroupRollingUpdate{}) {
		group.RollingUpdate = &update
	}

	// The leader's template is read first, because the Service is matched against the first template, and requests go
	// to the leader. Without a template of its own, the leader is made from the workers'.
	leader := map[string]string{lwsPrefix + "name": c.workload.name, lwsPrefix + "worker-index": "0"}
	leaderTemplate := template.at("leaderTemplate")
	if leaderTemplate.isSet() {
		group.LeaderTemplate = &corev1.PodTemplateSpec{}
		c.readPods(leaderTemplate, group.LeaderTemplate, leader)
		leader = nil
	}
	c.readPods(template.at("workerTemplate"), &c.stack.PodTemplate, leader)
	c.removedLabels = append(c.removedLabels, lwsPrefix+"name")
	c.readGang(annotations)
}
