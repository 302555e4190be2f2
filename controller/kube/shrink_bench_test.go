package kube

import (
	"runtime"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/model"
)

const (
	foreignMetadata = `
metadata:
  namespace: checkout
  name: basket-5d9c7b8f64
  uid: 0b7e1c52-6f0a-4a57-9d53-1f6a3c2e8b41
  resourceVersion: "123456789"
  labels: {app.kubernetes.io/name: basket, app.kubernetes.io/instance: basket, pod-template-hash: 5d9c7b8f64}`
	foreignReplicaSet = foreignMetadata + `
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: basket, uid: 7c1f0e9a-2b4d-4c6e-8a10-5e3d9f7b2c64}]
spec:
  template:
    spec: {containers: [{name: basket, image: "basket:v1"}]}`
	foreignService = foreignMetadata + `
spec:
  selector: {app.kubernetes.io/name: basket, app.kubernetes.io/instance: basket}
  ports: [{name: http, port: 80, targetPort: http, protocol: TCP}]`
	foreignHPA = foreignMetadata + `
spec: {minReplicas: 2, maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: basket}}`
)

// BenchmarkKeptOfForeignObjects reports the live heap that one object takes in a cache, without the index.
func BenchmarkKeptOfForeignObjects(b *testing.B) {
	for _, test := range []struct {
		empty    model.Object
		manifest string
	}{
		{&appsv1.ReplicaSet{}, foreignReplicaSet},
		{&corev1.Service{}, foreignService},
		{&autoscalingv2.HorizontalPodAutoscaler{}, foreignHPA},
		{&appsv1.Deployment{}, foreignMetadata},
	} {
		b.Run(string(model.KindOf(test.empty)), func(b *testing.B) {
			var kept []model.Object
			before := liveHeap()
			for b.Loop() {
				obj, _ := test.empty.DeepCopyObject().(model.Object)
				if err := yaml.UnmarshalStrict([]byte(test.manifest), obj); err != nil {
					b.Fatal(err)
				}
				kept = append(kept, Shrink(obj))
			}
			b.ReportMetric((liveHeap()-before)/float64(len(kept)), "B/object")
			runtime.KeepAlive(kept)
		})
	}
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
