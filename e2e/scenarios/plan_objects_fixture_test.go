package scenarios

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// candidate is an object to offer to the API server. Its body needs no kind, apiVersion or name.
type candidate struct {
	kind, name string
	body       jsonObject
}

// recode converts between two types that have the same JSON.
func recode[T any](t *testing.T, from any) T {
	t.Helper()
	text, err := json.Marshal(from)
	require.NoError(t, err)
	var to T
	require.NoError(t, json.Unmarshal(text, &to))
	return to
}

// diffStep matches the first step of a path in a diff: a plain field, a position, or a quoted key.
var diffStep = regexp.MustCompile(`^(?:\.?(\w+)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\])`)

// objectOfDiff puts a new object together from its diff, which has a line for each value.
func objectOfDiff(t *testing.T, diff []string) jsonObject {
	t.Helper()
	object := jsonObject{}
	for _, line := range diff {
		// The owners do not exist, and the diff leaves their UIDs out.
		if !strings.HasPrefix(line, "+ metadata.ownerReferences") {
			setFromDiff(t, object, strings.TrimPrefix(line, "+ "))
		}
	}
	return object
}

func setFromDiff(t *testing.T, node any, line string) any {
	t.Helper()
	step := diffStep.FindStringSubmatch(line)
	if step == nil {
		value := strings.TrimPrefix(line, ": ")
		if text, err := strconv.Unquote(value); err == nil {
			return text
		}
		return recode[any](t, json.RawMessage(value))
	}
	rest := line[len(step[0]):]
	if position, err := strconv.Atoi(step[2]); err == nil {
		items, _ := node.([]any)
		if position == len(items) {
			items = append(items, nil)
		}
		items[position] = setFromDiff(t, items[position], rest)
		return items
	}
	fields, isObject := node.(jsonObject)
	if !isObject {
		fields = jsonObject{}
	}
	quoted, _ := strconv.Unquote(step[3])
	name := cmp.Or(step[1], quoted)
	fields[name] = setFromDiff(t, fields[name], rest)
	return fields
}

// podsOf returns a pod of an object that has a pod template, as its controller would make it. The API server
// has rules for pods that it does not apply to templates.
func podsOf(t *testing.T, owner candidate) []candidate {
	t.Helper()
	if !slices.Contains([]string{"Deployment", "CloneSet", "Job"}, owner.kind) {
		return nil
	}
	spec := recode[struct {
		Template             corev1.PodTemplateSpec
		VolumeClaimTemplates []zv1.ClaimTemplate
	}](t, owner.body["spec"])
	return []candidate{podCandidate(withClaims(spec.Template, spec.VolumeClaimTemplates))}
}

func podCandidate(template corev1.PodTemplateSpec) candidate {
	return candidate{"Pod", "pod", jsonObject{"metadata": template.ObjectMeta, "spec": template.Spec}}
}

func withClaims(template corev1.PodTemplateSpec, claims []zv1.ClaimTemplate) corev1.PodTemplateSpec {
	for i := range claims {
		template.Spec.Volumes = append(slices.Clip(template.Spec.Volumes), corev1.Volume{Name: claims[i].Name})
	}
	return template
}

// byHand returns the objects that a user would write in place of a manifest, with the same values in them. It shares
// no code with the controller. If the API server accepts them all, a refusal of the manifest is the plan's own.
func byHand(t *testing.T, manifest jsonObject) []candidate {
	t.Helper()
	switch manifest["kind"] {
	case "StackSet":
		set := recode[zv1.StackSet](t, manifest)
		application := &set.Spec.StackTemplate.Spec.Application
		return slices.Concat(workloadByHand(t, application), basicsByHand(&set), routesByHand(&set.Spec.Routing),
			autoscalerByHand(application.Autoscaler))
	case "StackAnalysisTemplate":
		spec := recode[zv1.StackAnalysisTemplate](t, manifest).Spec.Metrics[0].Job
		spec.Template.Spec.RestartPolicy = cmp.Or(spec.Template.Spec.RestartPolicy, corev1.RestartPolicyNever)
		return []candidate{{"Job", "job", jsonObject{"spec": spec}}, podCandidate(spec.Template)}
	}
	arms := recode[zv1.StackExperiment](t, manifest).Spec.Arms
	if len(arms) == 0 {
		return nil
	}
	return workloadByHand(t, &zv1.Application{PodTemplate: *arms[0].PodTemplate})
}

// workloadByHand lets a Deployment stand for a CloneSet, whose pod template Kruise holds to the same rules.
func workloadByHand(t *testing.T, application *zv1.Application) []candidate {
	t.Helper()
	claims := recode[[]zv1.ClaimTemplate](t, ptr.Deref(application.CloneSet, zv1.CloneSet{}).VolumeClaimTemplates)
	template := withClaims(application.PodTemplate, claims)
	var objects []candidate
	if group := application.Group; group != nil {
		for _, member := range []corev1.PodTemplateSpec{template, ptr.Deref(group.LeaderTemplate, template)} {
			member.Spec.Hostname, member.Spec.Subdomain = "", ""
			objects = append(objects, podCandidate(withClaims(member, group.VolumeClaimTemplates)))
		}
		for _, claim := range group.VolumeClaimTemplates {
			objects = append(objects, candidate{"PersistentVolumeClaim", claim.Name, recode[jsonObject](t, claim)})
		}
		template = recode[corev1.PodTemplateSpec](t, draft{t: t}.parse(plainPods))
	}
	selector := jsonObject{"selected": "true"}
	labelled := mergeJSON(recode[jsonObject](t, template), jsonObject{"metadata": jsonObject{"labels": selector}})
	return append(objects, podCandidate(template), candidate{"Deployment", "app", jsonObject{"spec": jsonObject{
		"selector": jsonObject{"matchLabels": selector}, "template": labelled,
		"replicas": application.Replicas, "strategy": application.Strategy,
		"minReadySeconds": application.MinReadySeconds, "progressDeadlineSeconds": 1<<31 - 1,
	}}})
}

// basicsByHand returns the Service and the configuration.
func basicsByHand(set *zv1.StackSet) []candidate {
	template := &set.Spec.StackTemplate
	service := ptr.Deref(template.Spec.Service, zv1.Service{})
	if len(service.Ports) == 0 {
		service.Ports = []corev1.ServicePort{{Port: 8080}}
	}
	labels := jsonObject{"version": template.Spec.Version}
	objects := []candidate{
		{"Service", set.Name + "-" + template.Spec.Version, jsonObject{
			"metadata": service.Metadata, "spec": jsonObject{"ports": service.Ports},
		}},
		{"ConfigMap", "stack", jsonObject{
			"metadata": jsonObject{"labels": labels, "annotations": template.Metadata.Annotations},
		}},
	}
	for _, item := range template.Spec.ConfigurationResources {
		if item.ConfigMap != nil {
			objects = append(objects, candidate{"ConfigMap", item.ConfigMap.Name, jsonObject{"data": item.ConfigMap.Data}})
		}
		if item.PlatformCredentialsSet != nil {
			objects = append(objects, candidate{"ConfigMap", item.PlatformCredentialsSet.Name, jsonObject{}})
		}
	}
	return objects
}

func routesByHand(routing *zv1.Routing) []candidate {
	var objects []candidate
	if block := routing.Ingress; block != nil {
		port := jsonObject{"number": block.BackendPort.IntVal}
		if block.BackendPort.Type == intstr.String {
			port = jsonObject{"name": block.BackendPort.StrVal}
		}
		backend := jsonObject{"service": jsonObject{"name": "app", "port": port}}
		path := jsonObject{"path": block.Path, "pathType": "ImplementationSpecific", "backend": backend}
		rule := jsonObject{"host": block.Hosts[0], "http": jsonObject{"paths": []any{path}}}
		spec := jsonObject{"rules": []any{rule}}
		objects = append(objects, candidate{"Ingress", "app", jsonObject{"metadata": block.Metadata, "spec": spec}})
	}
	if block := routing.RouteGroup; block != nil {
		backend := jsonObject{"name": "app", "type": "service", "algorithm": cmp.Or(block.LBAlgorithm, "random")}
		spec := jsonObject{"hosts": block.Hosts, "routes": block.Routes, "backends": []any{backend}}
		objects = append(objects, candidate{"RouteGroup", "app", jsonObject{"metadata": block.Metadata, "spec": spec}})
	}
	if block := routing.HTTPRoute; block != nil {
		spec := jsonObject{"hostnames": block.Hostnames, "parentRefs": block.ParentRefs, "rules": block.Rules}
		objects = append(objects, candidate{"HTTPRoute", "app", jsonObject{"metadata": block.Metadata, "spec": spec}})
	}
	return objects
}

func autoscalerByHand(settings *zv1.Autoscaler) []candidate {
	if settings == nil {
		return nil
	}
	var metrics []any
	annotations := jsonObject{}
	for _, m := range settings.Metrics {
		if m.Endpoint != nil {
			annotations["metric-config.pods."+m.Endpoint.Name+".json-path/path"] = m.Endpoint.Path
		}
		for tag, value := range ptr.Deref(m.ZMON, zv1.MetricZMONCheck{}).Tags {
			annotations["metric-config.external.check.zmon/tag-"+tag] = value
		}
		metrics = append(metrics, metricByHand(&m))
	}
	spec := jsonObject{
		"scaleTargetRef": jsonObject{"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"},
		"minReplicas":    cmp.Or(ptr.Deref(settings.MinReplicas, 1), 1), "maxReplicas": settings.MaxReplicas,
		"metrics": metrics, "behavior": settings.Behavior,
	}
	body := jsonObject{"metadata": jsonObject{"annotations": annotations}, "spec": spec}
	return []candidate{{"HorizontalPodAutoscaler", "app", body}}
}

func metricByHand(m *zv1.Metric) jsonObject {
	if m.Type == zv1.MetricCPU || m.Type == zv1.MetricMemory {
		target := jsonObject{"type": "Utilization", "averageUtilization": m.AverageUtilization}
		source := jsonObject{"name": "cpu", "container": cmp.Or(m.Container, "app"), "target": target}
		return jsonObject{"type": "ContainerResource", "containerResource": source}
	}
	target := jsonObject{"type": "AverageValue", "averageValue": m.Average}
	return jsonObject{"type": "External", "external": jsonObject{"metric": jsonObject{"name": "load"}, "target": target}}
}
