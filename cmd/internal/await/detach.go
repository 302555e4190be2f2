package await

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Detachable is the Condition that a workload may lose its label. An attempt that is only ending is waited for.
func Detachable(a *view.App) (pending string, err error) {
	switch err := steer.CheckDetach(a); {
	case err != nil || !a.Borrowed():
		return "", err
	case a.Referent.Unobserved:
		return unobserved(a), nil
	case history.InAttempt(a.Release()):
		return "the release waits for " + a.Summary().Release.WaitingFor, nil
	}
	return "", nil
}

// GivenBack says what is pending until a workload that has lost its label can do without its StackSet.
func GivenBack(a *view.App, belongings steer.Belongings) string {
	if a.Borrowed() {
		return "the controller has not given " + a.Reference() + " back yet, which it does once only one revision has pods"
	}
	for _, obj := range belongings.Borrowed {
		// The Service of spec.service is the StackSet's for as long as that exists.
		if !model.Annotated(obj, v1.AnnotationSharedService) {
			return "the controller has not given " + string(model.KindOf(obj)) + " " + obj.GetName() + " back yet"
		}
	}
	for _, obj := range belongings.Services {
		service, _ := obj.(*corev1.Service)
		serves := steer.Serves(a, service.Name) || model.Annotated(service, v1.AnnotationSharedService)
		if serves && a.Referent.Workload != nil && service.Spec.Selector[model.LabelRevision] != "" {
			return "Service " + service.Name + " does not select the pods of all revisions yet"
		}
	}
	return ""
}
