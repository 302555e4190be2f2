package apply

import (
	"errors"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// outcomeOf calls a write refused only if it certainly was not made.
func outcomeOf(w *change.Write, stored model.Object, err error) change.Outcome {
	if err == nil {
		return change.Outcome{Result: change.Applied, Object: stored}
	}
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		// The text of a network error has port numbers in it, and would change a condition on every try.
		var dial *net.OpError
		if errors.As(err, &dial) && dial.Op == "dial" {
			return change.Outcome{Result: change.Refused, Cause: change.Busy, Error: "the API server cannot be reached"}
		}
		return change.Outcome{Result: change.Unknown, Error: "no answer came from the API server"}
	}
	outcome := change.Outcome{Result: change.Refused, Cause: change.Rejected, Error: err.Error()}
	switch code := answer.Status().Code; {
	case code == http.StatusConflict, code == http.StatusNotFound && w.Verb != change.Create:
		outcome.Cause = change.Stale
	case code == http.StatusTooManyRequests, code == http.StatusUnauthorized:
		outcome.Cause = change.Busy
	case code == http.StatusRequestTimeout, code >= http.StatusInternalServerError, code < http.StatusBadRequest:
		outcome.Result, outcome.Cause = change.Unknown, ""
	}
	return outcome
}
