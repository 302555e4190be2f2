package app

import (
	"regexp"
	"strings"

	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// hashSuffix is what onChange: NewStack adds to a name. A Stack that is gone has left nothing else to tell it by.
var hashSuffix = regexp.MustCompile(`^-h[0-9a-f]{7}$`)

// inFamily reports whether a Stack has a plain name, with or without the hash of a template.
func inFamily(stack, plain string) bool {
	rest, found := strings.CutPrefix(stack, plain)
	return found && (rest == "" || hashSuffix.MatchString(rest))
}

func (a *App) hashesNames() bool { return a.Set.Spec.StackTemplate.OnChange == v1.OnChangeNewStack }

// ofTemplateVersion reports whether the template may describe a Stack of that name.
func (a *App) ofTemplateVersion(stack string) bool {
	plain := template.PlainStackName(a.Set)
	return stack == plain || a.hashesNames() && inFamily(stack, plain)
}

func (a *App) lastCreated() string { return a.Set.Name + "-" + a.Set.Status.ObservedStackVersion }

// templateStack returns the name of the Stack that the template describes. Only the controller
// compares templates, so under onChange: NewStack the answer is as old as the status.
func (a *App) templateStack() string {
	if status := a.release(); status != nil && a.ofTemplateVersion(status.Target) {
		return status.Target
	}
	if a.ofTemplateVersion(a.lastCreated()) {
		return a.lastCreated()
	}
	return template.PlainStackName(a.Set)
}
