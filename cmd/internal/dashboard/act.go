package dashboard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/cmd/internal/await"
	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// actTimeout is for an action and the controller's answer to it.
	actTimeout = 30 * time.Second
	// maxFormBytes has room for the weights of hundreds of Stacks.
	maxFormBytes = 64 << 10
	// weightPrefix and a Stack's name are the name of a field of the form.
	weightPrefix = "weight:"
)

// action is a form that the page has sent.
type action struct {
	verb release.Verb
	seen
	to      string
	force   bool
	weights []steer.Assignment
}

// act takes an action, and answers with a sentence for the user.
func (d *Dashboard) act(w http.ResponseWriter, r *http.Request) {
	if d.ReadOnly {
		http.Error(w, readOnlyText, http.StatusForbidden)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		http.Error(w, "The form cannot be read: "+err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), actTimeout)
	defer cancel()
	var done string
	asked, err := parseAction(r.PostForm)
	if err == nil {
		done, err = asked.take(ctx, d.Client.In(r.PathValue("namespace")), r.PathValue("name"))
	}
	if err != nil {
		http.Error(w, sentence(err.Error()), statusOf(err))
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintln(w, done)
}

func statusOf(err error) int {
	switch kind := failure.KindOf(err); {
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return http.StatusForbidden
	case kind == failure.Refused:
		return http.StatusBadRequest
	case kind != 0 && kind != failure.TimedOut:
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}

func parseAction(form url.Values) (action, error) {
	attempt, errAttempt := strconv.ParseUint(form.Get("attempt"), 10, 31)
	step, errStep := strconv.ParseUint(form.Get("step"), 10, 31)
	a := action{
		verb: release.Verb(form.Get("verb")), to: form.Get("to"), force: form.Has("force"),
		seen: seen{types.UID(form.Get("uid")), int32(attempt), int32(step), form.Get("situation")},
	}
	if errAttempt != nil || errStep != nil || a.UID == "" {
		return a, failure.Refuse("the form lacks the uid, attempt or step that it is for: reload the page")
	}
	switch a.verb {
	case release.Approve, release.Promote, release.Pause, release.Resume, release.Abort, release.Retry, release.Rollback:
		return a, nil
	case setWeights:
		var err error
		a.weights, err = parseWeights(form)
		return a, err
	}
	return a, failure.Refuse("the verb %q is no action: reload the page", a.verb)
}

func parseWeights(form url.Values) ([]steer.Assignment, error) {
	const noise = 1e-9
	var weights []steer.Assignment
	var sum v1.Weight
	for _, field := range slices.Sorted(maps.Keys(form)) {
		if stack, isWeight := strings.CutPrefix(field, weightPrefix); isWeight {
			weight, err := steer.ParseWeight(form.Get(field))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", stack, err)
			}
			weights, sum = append(weights, steer.Assignment{Stack: stack, Weight: weight}), sum+weight
		}
	}
	if math.Abs(float64(sum)-100) > noise {
		return nil, failure.Refuse("the weights add up to %.10g: make them add up to 100", sum)
	}
	return weights, nil
}

func (a action) take(ctx context.Context, client *cluster.Client, name string) (string, error) {
	if a.verb == setWeights {
		_, err := client.SetTraffic(ctx, name, a.shift)
		return "The weights are set.", err
	}
	app, sent, err := client.Command(ctx, name, steer.Request{
		Verb: a.verb, ID: rand.Text()[:10], Attempt: &a.Attempt, Step: &a.Step, To: a.to, Force: a.force,
		Check: a.check,
	})
	if err != nil {
		return "", err
	}
	err = client.Follow(ctx, app, func(latest *view.App) (bool, error) {
		pending, err := await.Answer(sent)(latest)
		return pending == "", err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = failure.New(failure.TimedOut, "the controller has not answered yet, but the command stands")
	}
	position := fmt.Sprint("attempt ", a.Attempt)
	if a.Step > 0 {
		position += fmt.Sprint(", step ", a.Step)
	}
	return fmt.Sprintf("The controller has accepted %s for %s.", a.verb, position), err
}

// check declines an action that no longer means what the screen said. The attempt and the step of a command are the
// controller's to check. One that only stops a release is wanted in any situation.
func (a action) check(app *view.App) error {
	now := seenOf(app)
	stops := a.verb == release.Pause || a.verb == release.Abort || a.verb == release.Rollback
	switch {
	case now.UID != a.UID:
		return failure.New(failure.Declined, "the StackSet was deleted and made anew: look again")
	case a.verb == setWeights && now != a.seen:
		return failure.New(failure.Declined,
			"the weights are not set, as the release or spec.traffic has changed since they were shown: look again")
	case !stops && now.Situation != a.Situation:
		return failure.New(failure.Declined, "the command is not given, as spec.traffic, "+
			"the version or the verdict of an analysis has changed since it was shown: look again")
	}
	return nil
}

// shift returns the weights to set. Their write is conditional on the StackSet that it is given.
func (a action) shift(app *view.App) (view.Shares, error) {
	if err := a.check(app); err != nil {
		return nil, err
	}
	return steer.ShiftExactly(app, a.weights)
}
