package groups

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These limits keep the status of one Stack small, and its planning short.
const (
	MaxSize     = 1024
	MaxReplicas = 1000
	MaxPods     = 5000
)

// settings returns a copy of spec.group with the defaults filled in, so that writing one out changes no revision.
func settings(application *v1.Application) v1.Group {
	group := ptr.Deref(application.Group, v1.Group{})
	group.Size = new(ptr.Deref(group.Size, 1))
	group.RestartPolicy = cmp.Or(group.RestartPolicy, v1.RecreateGroupOnPodRestart)
	group.SubdomainPolicy = cmp.Or(group.SubdomainPolicy, v1.SubdomainShared)
	sub := group.SubGroup
	if sub != nil {
		group.SubGroup = &v1.SubGroup{
			Size:              sub.Size,
			Type:              cmp.Or(sub.Type, v1.SubGroupLeaderWorker),
			ExclusiveTopology: sub.ExclusiveTopology,
		}
	}
	retention := ptr.Deref(group.PersistentVolumeClaimRetentionPolicy, v1.ClaimRetentionPolicy{})
	group.PersistentVolumeClaimRetentionPolicy = &v1.ClaimRetentionPolicy{
		WhenDeleted: cmp.Or(retention.WhenDeleted, v1.ClaimRetain), WhenScaled: cmp.Or(retention.WhenScaled, v1.ClaimRetain),
	}
	return group
}

// boundsOf works out a rolling update's counts for a number of groups.
func boundsOf(application *v1.Application, replicas int32) rollBounds {
	rolling := ptr.Deref(ptr.Deref(application.Group, v1.Group{}).RollingUpdate, v1.GroupRollingUpdate{})
	count := func(value *intstr.IntOrString, unset int32, roundUp bool) int32 {
		value = intstr.ValueOrDefault(value, intstr.FromInt32(unset))
		scaled, _ := intstr.GetScaledValueFromIntOrPercent(value, int(replicas), roundUp) // Validate reports a bad one.
		return int32(min(max(scaled, 0), int(replicas)))
	}
	bounds := rollBounds{
		Replicas:    replicas,
		Unavailable: count(rolling.MaxUnavailable, 1, false),
		Surge:       count(rolling.MaxSurge, 0, true),
		Partition:   max(rolling.Partition, 0),
	}
	if bounds.Unavailable+bounds.Surge == 0 {
		bounds.Unavailable = 1
	}
	return bounds
}

// Validate checks an application of groups for a Stack of some name. The error starts with a field of the application.
func Validate(name string, application *v1.Application) error {
	group := settings(application)
	if err := checkSizes(*group.Size, group.SubGroup); err != nil {
		return err
	}
	return cmp.Or(
		checkTemplate("podTemplate", &application.PodTemplate),
		checkTemplate("group.leaderTemplate", group.LeaderTemplate),
		checkTopology("group", group.ExclusiveTopology),
		checkTopology("group.subGroup", ptr.Deref(group.SubGroup, v1.SubGroup{}).ExclusiveTopology),
		checkClaims(group.VolumeClaimTemplates),
		checkGang(revisionOf(application), group.StartupPolicy),
		checkRollingUpdate(group.RollingUpdate),
		checkScale(name, application, mostReplicas(application)),
	)
}

func checkSizes(size int32, sub *v1.SubGroup) error {
	switch {
	case size < 1 || size > MaxSize:
		return fmt.Errorf("group.size is %d: give 1 to %d", size, MaxSize)
	case sub == nil:
	case sub.Size < 1 || sub.Size > size || size%sub.Size != 0 && (size-1)%sub.Size != 0:
		return fmt.Errorf("group.subGroup.size is %d: "+
			"give a number that divides group.size, which is %d, or that less one", sub.Size, size)
	case sub.Type == v1.SubGroupLeaderExcluded && (size == 1 || (size-1)%sub.Size != 0):
		return fmt.Errorf("group.subGroup.size is %d, but LeaderExcluded needs it to divide the %d workers: "+
			"change one of the sizes, or the type", sub.Size, size-1)
	}
	return nil
}

func checkTemplate(field string, template *corev1.PodTemplateSpec) error {
	switch {
	case template == nil:
	case len(template.Spec.Containers) == 0:
		return fmt.Errorf("%s.spec.containers is empty: add one", field)
	case cmp.Or(template.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways:
		return fmt.Errorf("%s.spec.restartPolicy can only be Always: remove it, and see group.restartPolicy", field)
	}
	return nil
}

func checkTopology(field, key string) error {
	if key != "" && validation.IsQualifiedName(key) != nil {
		return fmt.Errorf("%s.exclusiveTopology is %q: give the key of a node label", field, key)
	}
	return nil
}

func checkClaims(claims []v1.ClaimTemplate) error {
	for i := range claims {
		name := claims[i].Name
		taken := slices.ContainsFunc(claims[:i], func(earlier v1.ClaimTemplate) bool { return earlier.Name == name })
		if taken || validation.IsDNS1123Label(name) != nil {
			return fmt.Errorf("group.volumeClaimTemplates[%d].metadata.name is %q: "+
				"give each a name of its own that is fit for a volume", i, name)
		}
	}
	return nil
}

func checkRollingUpdate(rolling *v1.GroupRollingUpdate) error {
	if rolling == nil {
		return nil
	}
	return cmp.Or(checkCount("maxUnavailable", rolling.MaxUnavailable), checkCount("maxSurge", rolling.MaxSurge))
}

func checkCount(field string, value *intstr.IntOrString) error {
	if value == nil {
		return nil
	}
	count, err := intstr.GetScaledValueFromIntOrPercent(value, 100, true)
	if err != nil || count < 0 {
		return fmt.Errorf("group.rollingUpdate.%s is %q: give a count of 0 or more, or a percentage", field, value.String())
	}
	return nil
}

// checkScale checks the limits, and the longest name, for a number of groups.
func checkScale(name string, application *v1.Application, replicas int32) error {
	size := *settings(application).Size
	if replicas < 0 || replicas > MaxReplicas || replicas*size > MaxPods {
		return fmt.Errorf("replicas or autoscaler.maxReplicas comes to %d groups of %d pods, "+
			"and a Stack may have %d groups and %d pods: lower it", replicas, size, MaxReplicas, MaxPods)
	}
	lastGroup := max(replicas+boundsOf(application, replicas).Surge-1, 0)
	longest := podName(name, lastGroup, size-1)
	if len(name+ServeSuffix) > len(longest) {
		longest = name + ServeSuffix
	}
	switch {
	case len(longest) > validation.DNS1123LabelMaxLength:
		return fmt.Errorf("group needs the name %s, which has %d characters where %d are allowed: "+
			"shorten the version or the StackSet's name", longest, len(longest), validation.DNS1123LabelMaxLength)
	case strings.Contains(name, "."):
		return errors.New("group needs host names, which may have no dot: " +
			"use dashes in the version and in the StackSet's name")
	}
	return nil
}
