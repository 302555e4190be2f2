package groups

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/apirules"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CheckNew implements workload.Workload.
func (Workload) CheckNew(application *v1.Application) error {
	group := settings(application)
	var claims []string
	for i := range group.VolumeClaimTemplates {
		claims = append(claims, group.VolumeClaimTemplates[i].Name)
	}
	checkPods := func(path string, template *corev1.PodTemplateSpec) error {
		// Each pod gets these two from its place in the group.
		member := *template
		member.Spec.Hostname, member.Spec.Subdomain = "", ""
		return apirules.PodTemplate(path, &member, claims...)
	}
	workers := &application.PodTemplate
	if *group.Size == 1 && group.LeaderTemplate != nil {
		workers = nil
	}
	return cmp.Or(
		apirules.IfSet("podTemplate", workers, checkPods),
		apirules.IfSet("group.leaderTemplate", group.LeaderTemplate, checkPods),
		apirules.Each("group.volumeClaimTemplates", group.VolumeClaimTemplates, checkClaim),
	)
}

func checkClaim(path string, claim *v1.ClaimTemplate) error {
	return cmp.Or(
		apirules.Metadata(path+".metadata", claim.Labels, claim.Annotations),
		apirules.Claim(path+".spec", &claim.Spec),
	)
}
