package snapshot

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// A failed read stops all planning, since a partial view is not safe to plan from. An optional kind that goes on
// failing must not do that for long, as one broken conversion webhook would hold every abort in the cluster. So such a
// kind gets an outage, which holds only the StackSets that use it. The proof that the failure is the kind's own is that
// the API server lists StackSets meanwhile.
const (
	// lastingFailures is how many reads in a row must fail.
	lastingFailures = 3
	// patience is how long a read may bring nothing before that counts as much.
	patience = 5 * time.Second
)

// errLasting marks the failure of an optional kind that has been found to last.
var errLasting = errors.New("the kind keeps failing")

func (s *Scope) optional(kind model.Kind) bool { return s.Options.Kinds.Info(kind).Flag != "" }

// outage reports whether an error means that an optional kind is not to be had in this cluster, and why.
// Any other error is a failed read, and so is every error about a required kind.
func (s *Scope) outage(kind model.Kind, err error) (model.Outage, bool) {
	switch {
	case !s.optional(kind):
	case apierrors.IsNotFound(err):
		return model.NotInstalled, true
	case apierrors.IsForbidden(err):
		return model.Forbidden, true
	case errors.Is(err, errLasting):
		return model.Failing, true
	}
	return "", false
}

// serverAnswers reports whether StackSets can be listed.
func (s *Scope) serverAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := s.Reader.Version(ctx, model.KindStackSet, s.Namespace)
	return err == nil
}

// failures counts the failed reads in a row that were an optional kind's own.
type failures int

// add counts a failed read that took some time, and reports whether the failure has now been found to last.
func (f *failures) add(ctx context.Context, scope *Scope, kind model.Kind, took time.Duration) (lasting bool) {
	if !scope.optional(kind) || !scope.serverAnswers(ctx) {
		*f = 0
		return false
	}
	*f++
	return *f >= lastingFailures || took >= patience
}

// servesExperiments reports whether a kind is of no use without experiments.
func servesExperiments(kind model.Kind) bool {
	return builtin.Kinds().Info(kind).Needs == model.KindExperiment
}

// logOutage logs that a kind has become unavailable, or available again.
func (s *Scope) logOutage(kind model.Kind, before, now model.Outage) {
	forAnalysis := kind == model.KindExperiment || servesExperiments(kind)
	switch {
	case before == now:
	case now == "":
		s.Log.Infof("%s support is on again", kind)
	case forAnalysis && len(s.Options.Endpoints) == 0 && now != model.Failing,
		s.Options.Kinds.Info(kind).OftenAbsent && now == model.NotInstalled:
		// The kind is on by default, and nothing shows that this operator wants it.
		s.Log.Infof("%s support is off, as %s", kind, now)
	default:
		s.Log.Warnf("%s support is off, as %s", kind, now)
	}
}
