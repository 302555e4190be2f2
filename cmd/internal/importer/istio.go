package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const meshGateway = "mesh"

// serviceAt returns the Service of the workload's namespace that a host of Istio names, or "".
// If the files name no namespace, the full name of a Service in any counts.
func (c *conversion) serviceAt(host string) string {
	name, domain, _ := strings.Cut(host, ".")
	namespace, rest, _ := strings.Cut(domain, ".")
	isFull := rest == "svc" || strings.HasPrefix(rest, "svc.")
	isLocal := domain == "" || (namespace == c.Namespace && (isFull || rest == "")) || (c.Namespace == "" && isFull)
	if !isLocal || name == "*" {
		return ""
	}
	return name
}

// readVirtualService converts a VirtualService whole or not at all. Its rules are tried in order and sidecars heed
// only one VirtualService for a host, so none of them could stay behind in the old one.
func (c *conversion) readVirtualService(o *object) (whyNot string) {
	spec := o.at("spec")
	if len(spec.at("tcp").items())+len(spec.at("tls").items()) > 0 {
		return c.keepVirtualService(o, "virtualService has only HTTP rules")
	}
	route := &v1.VirtualService{}
	for _, rule := range spec.at("http").items() {
		if slices.ContainsFunc(route.Rules, takesAll) {
			rule.omit("an earlier rule takes every request")
		} else if why := c.readVirtualServiceRule(rule, route); why != "" {
			return c.keepVirtualService(o, rule.path+" "+why)
		}
	}
	c.readIstioScope(spec.at("hosts"), spec.at("gateways"), route)
	if route.Hosts == nil || route.Rules == nil {
		return c.keepVirtualService(o, "it has no host or no rule that virtualService can have")
	}
	route.Metadata = takeRouteMetadata(o.at("metadata"))
	c.routeThroughIstio(route)
	for _, rule := range spec.at("http").items() {
		if !rule.isOmitted() {
			c.warnIfUnweighted(rule, len(rule.at("route").items()))
		}
	}
	c.caution("Istio may follow either of two VirtualServices for a host. Delete %s once the new pods are ready.", o)
	if hasSubsets(o) {
		c.caution("The subsets of %s select only old pods, so delete it before you annotate the Service.", o)
	}
	return ""
}

func (c *conversion) keepVirtualService(o *object, why string) string {
	if hasSubsets(o) {
		c.caution("The subsets of %s select only old pods, so take them out of it before you annotate the Service.", o)
	}
	return why
}

func hasSubsets(o *object) bool {
	return strings.Contains(string(encode(o.at("spec").value)), `"subset":`)
}

func (c *conversion) routeThroughIstio(route *v1.VirtualService) {
	if len(route.Rules) == 1 && string(encode(route.Rules[0])) == "{}" {
		route.Rules = nil
	}
	c.spec.VirtualService, c.backendPort = route, route.BackendPort
	c.caution("The cluster needs Istio. That acknowledges no change, so each waits for the controller's " +
		"--istio-push-time.")
}

// readIstioScope takes the hosts and gateways. In the mesh a host must be a Service of the namespace, so a route
// that also has public hosts keeps only its gateways.
func (c *conversion) readIstioScope(hosts, gateways field, route *v1.VirtualService) {
	isEdge := func(gateway field) bool { return gateway.text() != meshGateway }
	isPublic := func(host field) bool { return c.serviceAt(host.text()) == "" }
	hasEdge := slices.ContainsFunc(gateways.items(), isEdge)
	for _, item := range gateways.items() {
		if !isEdge(item) && hasEdge && slices.ContainsFunc(hosts.items(), isPublic) {
			item.omit("a StackSet has no public host in the mesh. Callers there reach the stable Stack, under no rule")
		} else if gateway := gatewayName(take[string](item)); !slices.Contains(route.Gateways, gateway) {
			route.Gateways = append(route.Gateways, gateway)
		}
	}
	for _, item := range hosts.items() {
		switch host := take[string](item); {
		case !hasEdge && isPublic(item):
			item.omit("in the mesh, a StackSet routes only Services of its own namespace")
		case !slices.Contains(route.Hosts, host):
			route.Hosts = append(route.Hosts, host)
		}
	}
}

// gatewayName turns Istio's older form of a gateway's name, which is that of a host, into NAMESPACE/NAME.
func gatewayName(gateway string) string {
	if parts := strings.Split(gateway, "."); len(parts) > 1 && !strings.Contains(gateway, "/") {
		return parts[1] + "/" + parts[0]
	}
	return gateway
}

// takesAll reports whether a rule leaves no request to those after it.
func takesAll(rule v1.VirtualServiceRule) bool {
	return rule.Match == nil || slices.ContainsFunc(rule.Match, func(match v1.VirtualServiceMatch) bool {
		return len(match.Headers) == 0 && (match.URI == nil || match.URI.Prefix == "/" || match.URI.Regex == ".*")
	})
}

// readVirtualServiceRule adds a rule to route, or returns why the Stacks cannot serve it.
func (c *conversion) readVirtualServiceRule(rule field, route *v1.VirtualService) (whyNot string) {
	rule.knows("name", "redirect", "delegate", "fault", "mirror", "mirrors", "corsPolicy", "headers")
	port, forStable, whyNot := c.readDestinations(rule.at("route").items())
	if whyNot != "" {
		return whyNot
	}
	if !forStable {
		rule.omit("it goes only to the candidate: write it as the match of a step")
		return ""
	}
	converted, complete := readIstioRule(rule)
	switch {
	case port == 0 || cmp.Or(route.BackendPort, port) != port:
		return "does not go to the one port that a StackSet routes"
	case !complete:
		return "matches by more than paths and headers, or by a credential"
	}
	rule.at("name").omit("the controller names the rules")
	route.BackendPort = port
	route.Rules = append(route.Rules, converted)
	return ""
}

// readDestinations returns the one port of a rule's destinations, or 0, and whether any is not the candidate's.
func (c *conversion) readDestinations(items []field) (port int32, forStable bool, whyNot string) {
	if items == nil {
		return 0, false, "has no destination"
	}
	for i, item := range items {
		destination := item.at("destination")
		service := c.serviceAt(take[string](destination.at("host")))
		if !c.isOwnBackend(service) {
			return 0, false, "goes to another backend"
		}
		forStable = forStable || c.leadsHere(service)
		number := c.servicePort(intstr.FromInt32(take[int32](destination.at("port", "number"))))
		if i > 0 && number != port {
			return 0, true, ""
		}
		port = number
		destination.at("subset").omit("each Stack has a Service of its own")
		item.at("weight").markTaken()
		if c.releaser == nil {
			item.at("weight").omitUnless("the controller sets the weights", 100)
		}
	}
	return port, forStable, ""
}

// readIstioRule takes the fields that Istio's rule and Flagger's service share, and reports whether the rule matches
// the same requests as before.
func readIstioRule(f field) (rule v1.VirtualServiceRule, complete bool) {
	complete = true
	for _, item := range f.at("match").items() {
		item.at("name").omit("the controller names the rules")
		var match v1.VirtualServiceMatch
		if uri := item.at("uri"); uri.isSet() {
			match.URI = new(takeStringMatch(uri))
		}
		match.Headers = map[string]v1.StringMatch{}
		for _, name := range item.at("headers").keys() {
			test := takeStringMatch(item.at("headers").child(name))
			complete = complete && !testsCredential(name, test.Exact+test.Prefix, test.Regex)
			match.Headers[strings.ToLower(name)] = test
		}
		complete = complete && !item.hasUnhandled()
		rule.Match = append(rule.Match, match)
	}
	isEmpty := func(match v1.VirtualServiceMatch) bool { return match.URI == nil && len(match.Headers) == 0 }
	if slices.ContainsFunc(rule.Match, isEmpty) {
		rule.Match = nil
	}
	rule.Timeout = take[string](f.at("timeout"))
	unset(&rule.Timeout, "0s") // It means no timeout, which is the default.
	rewrite := v1.VirtualServiceRewrite{
		URI: take[string](f.at("rewrite", "uri")), Authority: take[string](f.at("rewrite", "authority")),
	}
	if rewrite != (v1.VirtualServiceRewrite{}) {
		rule.Rewrite = &rewrite
	}
	if retries := f.at("retries"); retries.isSet() {
		rule.Retries = &v1.VirtualServiceRetries{
			Attempts:      take[int32](retries.at("attempts")),
			PerTryTimeout: take[string](retries.at("perTryTimeout")),
			RetryOn:       strings.ReplaceAll(take[string](retries.at("retryOn")), " ", ""),
		}
	}
	return rule, complete
}

// takeStringMatch takes a test of a text. One with no field asks only that the text is there.
func takeStringMatch(f field) v1.StringMatch {
	test := v1.StringMatch{
		Exact: take[string](f.at("exact")), Prefix: take[string](f.at("prefix")), Regex: take[string](f.at("regex")),
	}
	if suffix := take[string](f.at("suffix")); suffix != "" {
		test.Regex = ".*" + regexp.QuoteMeta(suffix)
	}
	return cmp.Or(test, v1.StringMatch{Regex: ".*"})
}

// omitDestinationRules lists those of the workload's Services, which do not apply to the Services of the Stacks.
func (c *conversion) omitDestinationRules() {
	if c.spec.VirtualService == nil {
		return
	}
	for _, o := range c.all(destinationRules) {
		if c.isOwnBackend(c.serviceAt(o.at("spec", "host").text())) {
			o.omitObject("requests now go to each Stack's own Service, to which its traffic policy does not apply")
		}
	}
}
