package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestGroupWorkersWaitForAReadyLeaderIfToldTo(t *testing.T) {
	s := newGroupScenario(t)
	unreadyLeader := leaderAnnotation(nodes.FaultAnnotation, nodes.Unready)
	eager := s.create("eager", s.grouped(`size: 2`), unreadyLeader)
	s.create("patient", s.grouped(`size: 2, startupPolicy: LeaderReady`), unreadyLeader)

	s.awaitPublished("patient-v1", "patient-v1-0")
	s.awaitPublished("eager-v1", "eager-v1-0", "eager-v1-0-1")
	s.awaitLastWrite()
	assert.Equal(t, []string{"eager-v1-0", "eager-v1-0-1", "patient-v1-0"}, s.names(t, pods))

	s.directPod("patient-v1-0", nodes.FaultAnnotation, "")
	s.awaitGroups("patient-v1", 1)

	before := s.podIdentities(t)
	s.directPod("patient-v1-0", nodes.FaultAnnotation, nodes.Unready)
	s.awaitPublished("patient-v1-serve")
	eager.awaitStack("v1", zv1.ConditionPodTrouble) // A pod that never gets ready is told of after some seconds.
	s.assertRests()
	assert.Equal(t, before, s.podIdentities(t), "later unreadiness removes nothing")
}

func TestGroupMembersFindEachOtherBeforeTheyAreReady(t *testing.T) {
	s := newGroupScenario(t)
	common := s.create("shared", replicas(2), s.grouped(`size: 2`), podFault(nodes.Unready))
	unique := s.create("unique", inPlace, replicas(2), s.grouped(`size: 2, subdomainPolicy: UniquePerReplica`),
		podFault(nodes.Unready))

	for service, members := range map[string][]string{
		"shared-v1":   {"shared-v1-0", "shared-v1-0-1", "shared-v1-1", "shared-v1-1-1"},
		"unique-v1-0": {"unique-v1-0", "unique-v1-0-1"},
		"unique-v1-1": {"unique-v1-1", "unique-v1-1-1"},
	} {
		s.awaitPublished(service, members...)
		assert.Equal(t, corev1.ClusterIPNone, s.service(t, service).Spec.ClusterIP)
		for _, endpoint := range s.published(t, service) {
			assert.Equal(t, &endpoint.TargetRef.Name, endpoint.Hostname,
				"DNS has a record only for an endpoint with a host name")
			assert.Equal(t, new(false), endpoint.Conditions.Serving)
		}
	}
	for worker, leader := range map[string]string{
		"shared-v1-1-1": "shared-v1-1.shared-v1.",
		"unique-v1-1-1": "unique-v1-1.unique-v1-1.",
	} {
		assert.Equal(t, corev1.EnvVar{Name: "LWS_LEADER_ADDRESS", Value: leader + s.namespace},
			s.pod(t, worker).Spec.Containers[0].Env[0])
	}
	assert.Empty(t, s.published(t, "shared-v1-serve"))

	unique.update(replicas(1))
	s.awaitNames(services, "shared-v1", "shared-v1-serve", "unique-v1-0", "unique-v1-serve")
	common.awaitStack("v1", zv1.ConditionPodTrouble)
	unique.awaitStack("v1", zv1.ConditionPodTrouble)
	s.assertRests()
}

func TestGroupsTakeWeightsOnAnIngressAndARouteGroup(t *testing.T) {
	s := newGroupScenario(t, routeGroupsFlag)
	// On a shared host the RouteGroup wins, so the Ingress gets a second to itself.
	a := s.deploy("app", s.grouped(`size: 2`), addRouteGroup, func(set *zv1.StackSet) {
		set.Spec.Ingress.Hosts = []string{set.Spec.Ingress.Hosts[0], "ingress." + set.Spec.Ingress.Hosts[0]}
	})
	byIngress := &app{scenario: s, name: a.name, host: "ingress." + a.host}

	a.underLoad(func() {
		byIngress.underLoad(func() {
			a.ship("v2")
			wanted := weights{"v1": 30, "v2": 70}
			a.switchTo(wanted)
			a.assertServed(wanted)
			byIngress.assertServed(wanted)
		})
	})

	assert.Equal(t, "app-v2-serve", a.stackSet(t).Status.Traffic[1].ServiceName)
	s.awaitPublished("app-v2-serve", "app-v2-0")
	s.assertRests()
}

func TestGroupsArePrescaledBeforeTheyReplaceADeployment(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", replicas(3), annotatedWith(zv1.AnnotationPrescale, "yes"))
	// The leaders have their label before the switch. Kubernetes' EndpointSlices may trail both.
	assertThreeServe := func(stack string) {
		leaders, serving := []string{stack + "-0", stack + "-1", stack + "-2"}, []string{}
		for _, pod := range s.listPods(t) {
			if pod.OwnerReferences[0].Name == stack && pod.Labels[zv1.LabelServing] == "true" {
				serving = append(serving, pod.Name)
			}
		}
		assert.Equal(t, leaders, serving)
		s.awaitPublished(stack+"-serve", leaders...)
	}

	a.underLoad(func() {
		a.ship("v2", replicas(1), s.grouped(`size: 2`))
		a.switchTo(weights{"v2": 100})
		assertThreeServe("app-v2")

		a.ship("v3")
		a.switchTo(weights{"v3": 100})
		assertThreeServe("app-v3") // As many as v2 has groups, not pods.
	})
}

func TestGroupsRunAsAWeightedArm(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deployReleased(
		`steps: [{experiment: {arms: [{name: canary, from: Candidate, weight: 30, replicas: 2}], duration: 1h}}]`,
		s.grouped(`size: 2`))

	a.underLoad(func() {
		a.update(version("v2"))
		run := a.awaitStepRun()
		arm := s.stack(t, run.Status.Arms[0].Stack)
		s.awaitPublished(arm.Name+"-serve", arm.Name+"-0", arm.Name+"-1")
		a.awaitWeights(weights{"v1": 70, arm.Name[len("app-"):]: 30})
		a.assertServed(weights{"v1": 70, arm.Labels[zv1.LabelStackVersion]: 30})
		s.awaitPublished("app-v1-serve", "app-v1-0")

		a.give(release.Abort, "v2")
		s.awaitArmsGone(run)
		s.awaitNames(pods, "app-v1-0", "app-v1-0-1")
	})
	s.assertRests()
}
