package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Browsers are pinned by the weight that the candidate has, and not by the one that its step asks for. A cookie that
// was set before the candidate had any would pin everybody to the stable Stack, and pins that went while the candidate
// was still growing for its promotion would send each browser to and fro.

const (
	defaultCookieAge = time.Hour
	// maxCookieAge is the longest that browsers keep a cookie.
	maxCookieAge = 400 * 24 * time.Hour
)

// StickyOf returns the cookie of an attempt under a plan, or the zero value if the plan has none.
func StickyOf(stackSet string, plan *v1.Release, attempt int32) router.Sticky {
	if plan == nil || plan.Sticky == nil {
		return router.Sticky{}
	}
	return router.Sticky{
		Cookie:        cmp.Or(plan.Sticky.Cookie, stackSet+"-version"),
		MaxAgeSeconds: int64(cookieAge(plan.Sticky) / time.Second),
		Attempt:       attempt,
	}
}

func cookieAge(sticky *v1.Sticky) time.Duration {
	if sticky.MaxAge == nil {
		return defaultCookieAge
	}
	return sticky.MaxAge.Duration
}

// isPartial reports whether a candidate with some weight shares the traffic.
func isPartial(weight traffic.Weight) bool { return weight > 0 && weight < traffic.Total }

// sticky returns the cookie that the present weights call for.
func (v *view) sticky(candidate int) router.Sticky {
	if v.state != Stepping && v.state != Promoting || candidate == none || !isPartial(v.weights[candidate]) {
		return router.Sticky{}
	}
	return StickyOf(v.set.Name, v.status.Plan, v.status.Attempt)
}

// freedBy returns what is asked beside some next weights. The pins go with the very move that ends the sharing.
func freedBy(next traffic.Weights, asked router.MatchAndMirror) router.MatchAndMirror {
	if asked.Sticky.On() && !isPartial(next[asked.Candidate]) {
		return asked.WithoutSticky()
	}
	return asked
}

// askedAtStep returns what the step of an index will ask of the routes, once they carry its weight.
func (v *view) askedAtStep(plan *v1.Release, index, candidate int) router.MatchAndMirror {
	asked := v.matchAndMirror(&plan.Steps[index], candidate).WithoutSticky()
	if plan.Sticky != nil && isPartial(resolveStep(plan, int32(index)+1, 1).weight) {
		asked.Sticky = StickyOf(v.set.Name, plan, v.status.Attempt+1)
	}
	return asked
}

func checkSticky(plan *v1.Release) error {
	if plan.Sticky == nil {
		return nil
	}
	if err := checkCookie(plan.Sticky); err != nil {
		return fmt.Errorf("spec.release.sticky.%w", err)
	}
	const shrunk = "spec.release.sticky keeps browsers on the stable Stack, " +
		"which spec.release.%s shrinks by its weight: remove one of them"
	switch {
	case plan.MaxSurge != nil:
		return fmt.Errorf(shrunk, "maxSurge")
	case plan.Split == v1.SplitReplicas:
		return fmt.Errorf(shrunk, "split")
	}
	weighted := func(arm v1.StepArm) bool { return arm.Weight > 0 }
	for i := range plan.Steps {
		if experiment := plan.Steps[i].Experiment; experiment != nil && slices.ContainsFunc(experiment.Arms, weighted) {
			return fmt.Errorf("spec.release.sticky cannot keep a browser on an arm of steps[%d].experiment: "+
				"remove it, or the weights of the arms", i)
		}
	}
	return nil
}

// checkCookie allows fewer characters than HTTP does, as routers give $ and % a meaning in the value of a header.
func checkCookie(sticky *v1.Sticky) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	name := strings.ToLower(sticky.Cookie)
	switch age := cookieAge(sticky); {
	case strings.Trim(sticky.Cookie, allowed) != "":
		return fmt.Errorf("cookie is %q: use letters, digits, dashes, underscores and dots", sticky.Cookie)
	case strings.HasPrefix(name, "__secure-") || strings.HasPrefix(name, "__host-") || strings.HasPrefix(name, "__http-"):
		return fmt.Errorf("cookie is %q, which browsers take only with the attribute Secure: drop the prefix", sticky.Cookie)
	case age < time.Second || age > maxCookieAge:
		return fmt.Errorf("maxAge is %s: give 1s to %.0fh", age, maxCookieAge.Hours())
	}
	return nil
}
