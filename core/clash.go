package core

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxNamedHosts keeps a warning short, as each idle Stack has a host of its own.
const maxNamedHosts = 3

// reportClashes warns of the hosts on which another StackSet competes for
// requests. That may be another tenant's, so a warning has only what is this one's own.
func reportClashes(scope *change.Scope) change.Set {
	c := scope.Container
	if c.Clashes == nil {
		return change.Set{}
	}
	b := scope.Builder()
	if hosts := nameHosts(c.Clashes, false); hosts != "" {
		b.Warn(c.StackSet, v1.ReasonHostClash, change.EventFailedManageStackSet,
			"another StackSet also has a route for requests to %s, so either may answer them: "+
				"use another host or path, or ask the cluster's operator", hosts)
	}
	if hosts := nameHosts(c.Clashes, true); hosts != "" {
		remedy := "rename the version or the StackSet"
		if !c.Options.Flags.On(router.FlagNamespacedHosts) {
			remedy += ", or have the controller started with --" + string(router.FlagNamespacedHosts)
		}
		b.Warn(c.StackSet, v1.ReasonHostClash, change.EventFailedManageStackSet,
			"another StackSet also has a route for a Stack's own host, %s, so a check there may reach the wrong pods: %s",
			hosts, remedy)
	}
	return b.Set
}

// nameHosts lists the Stacks' own hosts among some clashes, or the others.
func nameHosts(clashes []model.Clash, ofStacks bool) string {
	var names []string
	for _, clash := range clashes {
		switch {
		case clash.OfStack != ofStacks:
		case clash.Host == model.EveryHost:
			names = append(names, "any host")
		default:
			names = append(names, strconv.Quote(clash.Host))
		}
	}
	if more := len(names) - maxNamedHosts; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamedHosts], ", "), more)
	}
	return strings.Join(names, ", ")
}
