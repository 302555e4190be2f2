package forecast

import (
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// assumeReceivers takes each receiver that a StackSet names to exist, as only the controller knows.
// Those that only its status has are default ones, and a warning about them stays as it is.
func (r *run) assumeReceivers(set *v1.StackSet) model.Receivers {
	receivers := model.Receivers{}
	if record := set.Status.Notifications; record != nil {
		for _, entry := range record.Receivers {
			receivers[entry.Name] = model.Receiver{Default: true}
		}
	}
	for _, named := range set.Spec.Notify {
		receivers[named.Receiver] = model.Receiver{}
		r.report.note("the receivers in spec.notify are taken to exist: the controller warns of one that does not")
	}
	return receivers
}
