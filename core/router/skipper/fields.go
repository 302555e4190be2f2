package skipper

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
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
			checkIngressPath(path, &v1.IngressPath{Path: block.Path}),
			apirules.Each(path+".paths", block.Paths, checkIngressPath),
			checkClass(path+".className", block),
			apirules.Each(path+".tls", block.TLS, checkTLS),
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
	}
	return checkNameOrWildcard(path, host)
}

func checkNameOrWildcard(path string, host *string) error {
	if strings.Contains(*host, "*") {
		return apirules.Format(path, *host, validation.IsWildcardDNS1123Subdomain(*host),
			"write a wildcard as in *.example.org")
	}
	return apirules.Format(path, *host, validation.IsDNS1123Subdomain(*host), hostRemedy)
}

func checkIngressPath(field string, item *v1.IngressPath) error {
	path := item.Path
	literal := item.PathType == networkingv1.PathTypeExact || item.PathType == networkingv1.PathTypePrefix
	// The slash that is added finds a last segment of dots.
	unclean := func(part string) bool { return strings.Contains(path+"/", part) }
	return cmp.Or(
		apirules.OneOf(field+".pathType", item.PathType,
			networkingv1.PathTypeExact, networkingv1.PathTypePrefix, networkingv1.PathTypeImplementationSpecific),
		apirules.Refuse((literal || path != "") && !strings.HasPrefix(path, "/"), field+".path",
			"is relative: start it with /"),
		apirules.Refuse(
			literal && (strings.Contains(path, "//") || slices.ContainsFunc([]string{"/./", "/../", "%2f", "%2F"}, unclean)),
			field+".path", "has an empty segment, one of dots, or an encoded slash: write it without"),
	)
}

func checkClass(path string, block *v1.Ingress) error {
	annotated, both := block.Metadata.Annotations[annotationIngressClass]
	return cmp.Or(
		apirules.IfNotZero(path, block.ClassName, apirules.ObjectName),
		apirules.Refuse(both && block.ClassName != "" && annotated != block.ClassName, path,
			"differs from the annotation "+annotationIngressClass+": remove the annotation"),
	)
}

func checkTLS(path string, entry *networkingv1.IngressTLS) error {
	return cmp.Or(
		apirules.Each(path+".hosts", entry.Hosts, checkNameOrWildcard),
		apirules.IfNotZero(path+".secretName", entry.SecretName, apirules.ObjectName),
	)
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
