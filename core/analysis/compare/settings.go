// Package compare is the provider that judges a candidate's error rate against a baseline's,
// from Prometheus's cumulative counters or from Datadog's counts.
//
// Each of three claims (worse, within the margin, negligible) is backed by a few bets against its opposite. While the
// opposite holds, no bet gains on average, so by Ville's inequality the chance that their stakes together ever grow
// from 1 to 1/alpha is at most alpha. That is why it does not matter how often the judge looks.
package compare

import (
	"cmp"
	"fmt"
	"strconv"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultMargin         = 0.5
	defaultAlpha          = 0.05
	defaultNegligibleRate = 0.0001
)

// Settings is a judge. Get one from SettingsOf, and use the same for the whole life of a state.
type Settings struct {
	margin, negligibleRate          float64
	worse, withinMargin, negligible claim
}

// SettingsOf checks the numbers of a spec and applies their defaults.
func SettingsOf(spec *v1.Compare) (Settings, error) {
	if spec == nil {
		spec = &v1.Compare{}
	}
	margin, marginErr := setting("margin", spec.Margin, defaultMargin, 0.01, 10)
	alpha, alphaErr := setting("alpha", spec.Alpha, defaultAlpha, 0.000001, 0.25)
	rate, rateErr := setting("negligibleRate", spec.NegligibleRate, defaultNegligibleRate, 0, 0.5)
	if err := cmp.Or(marginErr, alphaErr, rateErr); err != nil {
		return Settings{}, err
	}

	s := Settings{margin: margin, negligibleRate: rate, worse: worseClaim(alpha)}
	if rate == 0 {
		s.withinMargin = withinMarginClaim(margin, alpha)
	} else {
		// Either claim passes a candidate, so they share the chance of a wrong pass.
		s.withinMargin = withinMarginClaim(margin, alpha/2)
		s.negligible = negligibleClaim(rate, alpha/2)
	}
	return s, nil
}

func setting(field string, value *float64, fallback, least, most float64) (float64, error) {
	if value == nil {
		return fallback, nil
	}
	if *value >= least && *value <= most {
		return *value, nil
	}
	return 0, fmt.Errorf("%s is %v: set it to a number from %s to %s, or leave it out for %s",
		field, *value, decimal(least), decimal(most), decimal(fallback))
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
