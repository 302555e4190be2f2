package skipper

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"

	"github.com/stackshift-io/stackshift/core/apirules"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// checkFields refuses blocks for which the API server would refuse an Ingress or a RouteGroup.
func checkFields(routing *v1.Routing) error {
	port, _ := portOf(routing)
	checkIngress := func(path string, block *v1.Ingress) error {
		return cmp.Or(
			apirules.Annotations(path+".metadata.annotations", block.Metadata.Annotations),
			apirules.Each(path+".hosts", block.Hosts, checkIngressHost),
			apirules.Refuse(block.Path != "" && block.Path[0] != '/', path+".path", "is relative: start it with /"),
			apirules.Port(path+".backendPort", port),
		)
	}
	return cmp.Or(
		apirules.IfSet("spec.ingress", routing.Ingress, checkIngress),
		apirules.IfSet("spec.routegroup", routing.RouteGroup, checkGroupFields),
	)
}

const hostRemedy = "give a DNS name in lower case, with no scheme, port or path"

// checkIngressHost allows a wildcard, and the empty host, which stands for all.
func checkIngressHost(path string, host *string) error {
	switch {
	case *host == "":
		return nil
	case netutils.ParseIPSloppy(*host) != nil:
		return apirules.Refuse(true, path, "is an IP address: give a DNS name")
	case strings.Contains(*host, "*"):
		return apirules.Format(path, *host, validation.IsWildcardDNS1123Subdomain(*host),
			"write a wildcard as in *.example.org")
	}
	return apirules.Format(path, *host, validation.IsDNS1123Subdomain(*host), hostRemedy)
}

func checkGroupFields(path string, block *v1.RouteGroup) error {
	return cmp.Or(
		apirules.Annotations(path+".metadata.annotations", block.Metadata.Annotations),
		apirules.Each(path+".hosts", block.Hosts, func(path string, host *string) error {
			return apirules.Format(path, *host, validation.IsDNS1123Subdomain(*host), hostRemedy+", and no wildcard")
		}),
		apirules.OneOf(path+".lbAlgorithm", block.LBAlgorithm,
			"roundRobin", "random", "consistentHash", "powerOfRandomNChoices"),
	)
}
