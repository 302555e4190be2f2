package importer

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	lwsPrefix = "leaderworkerset.sigs.k8s.io/"
	noPause   = "a StackSet cannot be paused outside a release"

	usualDeadline, usualHistory = 600, 10
)

func (c *conversion) readWorkload() {
	if generated(c.workload) {
		c.workload.at("metadata", "ownerReferences").fail("%s already belongs to a StackSet: edit that instead", c.workload)
	}
	spec := c.workload.at("spec")
	c.StackSet.Labels = takeMetadata(c.workload.at("metadata", "labels"))
	// An edit of the template goes on doing what it did.
	c.spec.StackTemplate.OnChange = v1.OnChangeUpdate
	if c.stack.Replicas = take[*int32](spec.at("replicas")); c.stack.Replicas != nil && *c.stack.Replicas < 1 {
		c.stack.Replicas = nil
		spec.at("replicas").leave("a Stack with traffic needs a pod, so it starts with one")
	}
	if c.workload.kind == leaderWorkerSets {
		c.readGroups(spec)
		return
	}
	c.stack.MinReadySeconds = take[int32](spec.at("minReadySeconds"))
	spec.at("revisionHistoryLimit").leaveUnless("stackLifecycle.limit counts Stacks, and not the revisions of one", usualHistory)
	switch c.workload.kind {
	case deployments:
		c.readDeployment(spec)
	case cloneSets:
		c.readCloneSet(spec)
	default:
		c.readRollout(spec)
	}
}

func (c *conversion) readDeployment(spec field) {
	c.readPods(spec.at("template"), &c.stack.PodTemplate, nil)
	c.readSelector(spec.at("selector"))
	spec.at("paused").leaveUnless(noPause, false)
	spec.at("progressDeadlineSeconds").leaveUnless("only the steps of a release have a deadline", usualDeadline)
	if strategy := spec.at("strategy"); strategy.is(usualStrategy(), struct{}{}) {
		strategy.done()
	} else {
		c.stack.Strategy = take[*appsv1.DeploymentStrategy](strategy)
	}
}

func usualStrategy() map[string]any {
	return map[string]any{"type": "RollingUpdate", "rollingUpdate": map[string]any{"maxSurge": "25%", "maxUnavailable": "25%"}}
}

func (c *conversion) readCloneSet(spec field) {
	c.readPods(spec.at("template"), &c.stack.PodTemplate, nil)
	c.readSelector(spec.at("selector"))
	spec.at("updateStrategy", "partition").leaveUnless("it would hold back the new CloneSet's updates: write batches as release.steps", 0, "0%")
	spec.at("updateStrategy", "paused").leaveUnless(noPause, false)
	spec.at("scaleStrategy", "podsToDelete").leave("it names pods of the old CloneSet")
	spec.at("lifecycle").leaveUnless("lifecycle hooks are not passed on to a Stack's CloneSet", struct{}{})
	c.stack.Workload = v1.WorkloadCloneSet
	cloneSet := &v1.CloneSet{
		UpdateStrategy: passOn(spec.at("updateStrategy"), "type", "maxUnavailable", "maxSurge", "priorityStrategy", "scatterStrategy", "inPlaceUpdateStrategy"),
		ScaleStrategy:  passOn(spec.at("scaleStrategy"), "maxUnavailable", "disablePVCReuse"),
	}
	for _, claim := range c.readClaims(spec.at("volumeClaimTemplates")) {
		cloneSet.VolumeClaimTemplates = append(cloneSet.VolumeClaimTemplates, runtime.RawExtension{Raw: encode(claim)})
	}
	if string(encode(cloneSet)) != "{}" {
		c.stack.CloneSet = cloneSet
	}
}

func passOn(f field, names ...string) *runtime.RawExtension {
	kept := map[string]any{}
	for _, name := range names {
		if f.at(name).set() {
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
		for _, usual := range []field{item.at("apiVersion"), item.at("kind"), item.at("status")} {
			usual.done()
		}
		claim := v1.ClaimTemplate{Spec: take[corev1.PersistentVolumeClaimSpec](item.at("spec"))}
		claim.Name = take[string](item.at("metadata", "name"))
		claim.Labels, claim.Annotations = takeMetadata(item.at("metadata", "labels")), takeMetadata(item.at("metadata", "annotations"))
		claims = append(claims, claim)
		c.caution("The new pods get new, empty claims. No data is copied.")
	}
	return claims
}

func (c *conversion) readRollout(spec field) {
	c.spec.StackTemplate.OnChange = v1.OnChangeNewStack
	spec.at("paused").leaveUnless(noPause, false)
	canary, blueGreen := spec.at("strategy", "canary"), spec.at("strategy", "blueGreen")
	c.stableService = cmp.Or(canary.at("stableService").text(), blueGreen.at("activeService").text())
	c.candidateService = cmp.Or(canary.at("canaryService").text(), blueGreen.at("previewService").text())

	pods, selector := spec.at("template"), spec.at("selector")
	if ref := spec.at("workloadRef"); ref.set() {
		ref.at("apiVersion").done()
		ref.at("scaleDown").leaveUnless("the import scales nothing down", "never")
		referenced := c.find(deployments, take[string](ref.at("name")))
		if take[string](ref.at("kind")) != deployments.Name || referenced == nil {
			ref.fail("names no Deployment that was found: add it to the files, or copy its pods to spec.template")
			return
		}
		c.use(referenced)
		c.shareLabels(referenced)
		theirs := referenced.at("spec")
		usual := map[string]any{"progressDeadlineSeconds": usualDeadline, "revisionHistoryLimit": usualHistory, "strategy": usualStrategy()}
		for _, name := range theirs.keys() {
			if name != "template" && name != "selector" {
				theirs.at(name).leaveUnless("the Rollout takes only the pods from this Deployment", usual[name])
			}
		}
		c.readSelector(theirs.at("selector"))
		pods.leave("workloadRef gives the pods")
		pods = theirs.at("template")
	}
	c.readPods(pods, &c.stack.PodTemplate, nil)
	c.readSelector(selector)
}

func (c *conversion) readGroups(spec field) {
	template, annotations := spec.at("leaderWorkerTemplate"), c.workload.at("metadata", "annotations")
	group := &v1.Group{
		Size:                                 take[*int32](template.at("size")),
		RestartPolicy:                        oneOf(template.at("restartPolicy"), v1.RecreateGroupOnPodRestart, v1.RecreateGroupAfterStart, v1.RestartNone, "Default"),
		StartupPolicy:                        oneOf(spec.at("startupPolicy"), v1.StartupLeaderCreated, v1.StartupLeaderReady),
		SubdomainPolicy:                      oneOf(spec.at("networkConfig", "subdomainPolicy"), v1.SubdomainShared, v1.SubdomainUniquePerReplica),
		ExclusiveTopology:                    take[string](annotations.child(lwsPrefix + "exclusive-topology")),
		VolumeClaimTemplates:                 c.readClaims(template.at("volumeClaimTemplates")),
		PersistentVolumeClaimRetentionPolicy: take[*v1.ClaimRetentionPolicy](template.at("persistentVolumeClaimRetentionPolicy")),
	}
	c.stack.Group = group
	if group.RestartPolicy == "Default" {
		group.RestartPolicy = v1.RestartNone
	}
	if afterStart := annotations.child(lwsPrefix + "experimental-recreate-group-after-start"); afterStart.set() && group.RestartPolicy != v1.RestartNone {
		afterStart.done()
		group.RestartPolicy = v1.RecreateGroupAfterStart
	}
	if sub := template.at("subGroupPolicy"); sub.set() {
		group.SubGroup = &v1.SubGroup{
			Size:              take[int32](sub.at("subGroupSize")),
			Type:              oneOf(sub.at("subGroupPolicyType"), v1.SubGroupLeaderWorker, v1.SubGroupLeaderExcluded),
			ExclusiveTopology: take[string](annotations.child(lwsPrefix + "subgroup-exclusive-topology")),
		}
	}
	oneOf(spec.at("rolloutStrategy", "type"), "RollingUpdate")
	rolling := spec.at("rolloutStrategy", "rollingUpdateConfiguration")
	if update := (v1.GroupRollingUpdate{
		MaxUnavailable: take[*intstr.IntOrString](rolling.at("maxUnavailable")),
		MaxSurge:       take[*intstr.IntOrString](rolling.at("maxSurge")),
		Partition:      take[int32](rolling.at("partition")),
	}); update != (v1.GroupRollingUpdate{}) {
		group.RollingUpdate = &update
	}

	// The first template is the one that takes requests.
	leader := map[string]string{lwsPrefix + "name": c.workload.name, lwsPrefix + "worker-index": "0"}
	if own := template.at("leaderTemplate"); own.set() {
		group.LeaderTemplate = &corev1.PodTemplateSpec{}
		c.readPods(own, group.LeaderTemplate, leader)
		leader = nil
	}
	c.readPods(template.at("workerTemplate"), &c.stack.PodTemplate, leader)
	c.removed = append(c.removed, lwsPrefix+"name")
}
