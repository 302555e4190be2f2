package cloneset

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// This file has the few fields of the update and scale strategies that cannot simply be passed on.

const fieldPodsToDelete = "podsToDelete"

// strategy is an updateStrategy or a scaleStrategy, whose fields are not decoded.
type strategy map[string]json.RawMessage

// decodeStrategy returns an empty strategy for one that is missing or no object. Kruise's schema judges the latter.
func decodeStrategy(raw *runtime.RawExtension) strategy {
	var fields strategy
	if raw == nil || json.Unmarshal(raw.Raw, &fields) != nil || fields == nil {
		return strategy{}
	}
	return fields
}

func (s strategy) encode() *runtime.RawExtension {
	if len(s) == 0 {
		return nil
	}
	return &runtime.RawExtension{Raw: change.Encode(s)}
}

// withoutField returns a strategy without a field, and whether it had that.
func withoutField(raw *runtime.RawExtension, field string) (*runtime.RawExtension, bool) {
	fields := decodeStrategy(raw)
	if _, has := fields[field]; !has {
		return raw, false
	}
	delete(fields, field)
	return fields.encode(), true
}

// lastingSettings returns the settings that a Stack's CloneSet is to hold for good. That leaves out
// podsToDelete, which Kruise empties, and with a warning the fields that the API server would prune in silence.
func lastingSettings(b *change.Builder, s *model.Stack) v1.CloneSet {
	withoutBeta := func(raw *runtime.RawExtension, path, remedy string) *runtime.RawExtension {
		_, field, _ := strings.Cut(path, ".")
		rest, had := withoutField(raw, field)
		if had {
			b.Warn(s.Stack, v1.ReasonConfigurationIgnored, TopicCloneSet.Failure(),
				"spec.cloneSet.%s is ignored, as %s has no such field: %s", path, APIVersion, remedy)
		}
		return rest
	}
	settings := ptr.Deref(s.Spec.CloneSet, v1.CloneSet{})
	settings.UpdateStrategy = withoutBeta(settings.UpdateStrategy, "updateStrategy.rollingUpdate",
		"move its fields up into updateStrategy, with podUpdatePolicy as the type")
	settings.ScaleStrategy = withoutBeta(settings.ScaleStrategy, "scaleStrategy.enablePVCReuse",
		"set disablePVCReuse to the opposite")
	settings.ScaleStrategy = withoutBeta(settings.ScaleStrategy, "scaleStrategy.excludePreparingDelete",
		"give the StackSet the label apps.kruise.io/cloneset-scaling-exclude-preparing-delete")
	settings.ScaleStrategy, _ = withoutField(settings.ScaleStrategy, fieldPodsToDelete)
	return settings
}

// deletions is what becomes of a Stack's podsToDelete. Kruise takes a name off the list once the pod is gone,
// and its webhook refuses any write that names a missing pod. So each name is passed on once at most.
type deletions struct {
	// pending is the CloneSet's list after the next write.
	pending []string
	// record has the names that are not to be passed on after that write.
	record change.Annotation
}

func deletionsOf(s *model.Stack, live *CloneSet, state *workload.State) deletions {
	asked := podsToDelete(ptr.Deref(s.Spec.CloneSet, v1.CloneSet{}).ScaleStrategy)
	record := change.Annotation{Key: v1.AnnotationPodsToDelete, Value: strings.Join(asked, ","), Absent: len(asked) == 0}
	if live == nil {
		return deletions{record: record} // A new CloneSet has no pods that could be named.
	}
	passedOn := strings.Split(live.Annotations[v1.AnnotationPodsToDelete], ",")
	withdrawn := func(name string) bool { return slices.Contains(passedOn, name) && !slices.Contains(asked, name) }
	pending := slices.DeleteFunc(podsToDelete(live.Spec.ScaleStrategy), withdrawn)
	for _, name := range asked {
		if !state.Current && !slices.Contains(passedOn, name) && !slices.Contains(pending, name) {
			pending = append(pending, name)
		}
	}
	return deletions{pending: pending, record: record}
}

func podsToDelete(scaleStrategy *runtime.RawExtension) []string {
	var names []string
	if json.Unmarshal(decodeStrategy(scaleStrategy)[fieldPodsToDelete], &names) != nil {
		return nil
	}
	return names
}

func withPodsToDelete(scaleStrategy *runtime.RawExtension, names []string) *runtime.RawExtension {
	if len(names) == 0 {
		return scaleStrategy
	}
	fields := decodeStrategy(scaleStrategy)
	fields[fieldPodsToDelete] = change.Encode(names)
	return fields.encode()
}

// heldByPartition returns how many of a CloneSet's pods Kruise keeps on an older template.
// It rounds a percentage up, but below 100% leaves one of several pods to be updated.
func heldByPartition(updateStrategy *runtime.RawExtension, replicas int32) int32 {
	var partition intstr.IntOrString
	if json.Unmarshal(decodeStrategy(updateStrategy)["partition"], &partition) != nil {
		return 0
	}
	held, err := intstr.GetScaledValueFromIntOrPercent(&partition, int(replicas), true)
	if err != nil {
		return 0
	}
	if partition.Type == intstr.String && partition.StrVal != "100%" && replicas > 1 && held == int(replicas) {
		held--
	}
	return int32(min(max(held, 0), int(replicas)))
}
