package apply

import (
	"errors"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// outcomeOf judges the answer to a write. It calls a write refused only if it certainly was not made.
func outcomeOf(w *change.Write, stored model.Object, err error) change.Outcome {
	if err == nil {
		return change.Outcome{Result: change.Applied, Object: stored}
	}
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return outcomeWithoutAnswer(err)
	}
	code := answer.Status().Code
	switch {
	case code == http.StatusConflict, code == http.StatusNotFound && w.Verb != change.Create:
		return change.Outcome{Result: change.Refused, Cause: change.Stale, Error: err.Error()}
	case code == http.StatusTooManyRequests, code == http.StatusUnauthorized:
		return change.Outcome{Result: change.Refused, Cause: change.Busy, Error: err.Error()}
	case code == http.StatusRequestTimeout, code >= http.StatusInternalServerError, code < http.StatusBadRequest:
		return change.Outcome{Result: change.Unknown, Error: err.Error()}
	}
	return change.Outcome{Result: change.Refused, Cause: change.Rejected, Error: err.Error()}
}

// outcomeWithoutAnswer judges a network error. Its text is left out, because it has
// port numbers in it and would change a condition on every try.
func outcomeWithoutAnswer(err error) change.Outcome {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return change.Outcome{Result: change.Refused, Cause: change.Busy, Error: "the API server cannot be reached"}
	}
	return change.Outcome{Result: change.Unknown, Error: "no answer came from the API server"}
}
