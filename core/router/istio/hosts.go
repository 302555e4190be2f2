package istio

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// mesh is the gateway that stands for all sidecars, and anyHost the host that stands for all hosts.
const (
	mesh    = "mesh"
	anyHost = "*"
)

// naming spells the names of one namespace in full. Istio completes only a host without dots,
// and takes NAME.NAMESPACE for a host outside the cluster, whose callers it would then redirect.
type naming struct{ namespace, suffix string }

func namingOf(c *model.Container) naming {
	return naming{namespace: c.StackSet.Namespace, suffix: c.Options.Flags.Text(FlagDomainSuffix)}
}

func (n naming) host(service string) string { return service + "." + n.namespace + ".svc." + n.suffix }

// ownService returns the Service of the namespace that a host stands for, in any form that DNS resolves.
func (n naming) ownService(host string) (name string, own bool) {
	name, _, _ = strings.Cut(host, ".")
	forms := [...]string{name, name + "." + n.namespace, name + "." + n.namespace + ".svc", n.host(name)}
	return name, slices.Contains(forms[:], host) && isLabel(name)
}

// serviceOf returns the Service of a namespace that Istio takes a destination for, if any.
// It allows any suffix, so that the weights can still be read after that has been changed.
func serviceOf(host, namespace string) string {
	// A Stack that was made by hand may have a dot in its name, and so never gets its Service.
	name, _, qualified := strings.Cut(host, "."+namespace+".svc.")
	if !qualified && strings.Contains(host, ".") {
		return ""
	}
	return name
}

func inMesh(gateways []string) bool { return len(gateways) == 0 || slices.Contains(gateways, mesh) }

// hosts returns those of a valid block. On a gateway, a name with dots is a public one, and stays as it is.
func (n naming) hosts(block *v1.VirtualService) []string {
	return distinct(block.Hosts, func(host string) string {
		if name, own := n.ownService(host); own && (name == host || inMesh(block.Gateways)) {
			return n.host(name)
		}
		return host
	})
}

// gateways returns each with its namespace, and names the mesh where it is the default.
func (n naming) gateways(gateways []string) []string {
	if len(gateways) == 0 {
		return []string{mesh}
	}
	return distinct(gateways, func(gateway string) string {
		gateway, local := strings.CutPrefix(gateway, "./")
		if local || gateway != mesh && !strings.Contains(gateway, "/") {
			return n.namespace + "/" + gateway
		}
		return gateway
	})
}

func distinct(names []string, inFull func(string) string) []string {
	var all []string
	for _, name := range names {
		if full := inFull(name); !slices.Contains(all, full) {
			all = append(all, full)
		}
	}
	return all
}

func checkGateway(path string, gateway *string) error {
	namespace, name, qualified := strings.Cut(*gateway, "/")
	if isLabel(*gateway) || qualified && (namespace == "." || isLabel(namespace)) && isLabel(name) {
		return nil
	}
	return fmt.Errorf("%s is %.80q: use NAMESPACE/NAME or %s", path, *gateway, mesh)
}

func (n naming) checkHosts(block *v1.VirtualService) error {
	const path = blockPath + ".hosts"
	check := checkPublicHost
	if inMesh(block.Gateways) {
		check = n.checkMeshHost
	}
	if err := cmp.Or(
		apirules.Refuse(len(block.Hosts) == 0, path, "is empty: name the host that callers dial"),
		apirules.Each(path, block.Hosts, check),
	); err != nil {
		return err
	}
	hosts := n.hosts(block)
	for _, wildcard := range hosts {
		end, wild := strings.CutPrefix(wildcard, "*")
		for _, host := range hosts {
			if wild && host != wildcard && strings.HasSuffix(host, end) {
				return fmt.Errorf("%s has %q, which covers %q, and Istio refuses that: remove one", path, wildcard, host)
			}
		}
	}
	return nil
}

// checkMeshHost keeps a tenant from taking another's callers, as the sidecars of all namespaces follow the route.
func (n naming) checkMeshHost(path string, host *string) error {
	if _, own := n.ownService(*host); own {
		return nil
	}
	return fmt.Errorf("%s is %.80q, and in the mesh a host must be a Service of the StackSet's own namespace: "+
		"use NAME or %s, or list only gateways other than %s", path, *host, n.host("NAME"), mesh)
}

func checkPublicHost(path string, host *string) error {
	if address, err := netip.ParseAddr(*host); err == nil && address.Zone() == "" {
		return nil
	}
	if *host == anyHost || isDomain(strings.TrimPrefix(*host, "*.")) {
		return nil
	}
	return fmt.Errorf("%s is %.80q: use a DNS name in lower case with no port, or a wildcard", path, *host)
}

func isLabel(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

// isDomain follows Istio, for which the last label of a name is no number.
func isDomain(name string) bool {
	labels := strings.Split(name, ".")
	return len(name) <= validation.DNS1123SubdomainMaxLength &&
		!slices.ContainsFunc(labels, func(label string) bool { return !isLabel(label) }) &&
		strings.Trim(labels[len(labels)-1], "0123456789") != ""
}
