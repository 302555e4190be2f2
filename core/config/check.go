package config

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CheckNew refuses items whose objects cannot exist. Those of a kind that is turned off are ignored anyway.
func CheckNew(options *model.Options, s *model.Stack) error {
	items := s.Spec.ConfigurationResources
	return apirules.Each("configurationResources", items, func(path string, item *v1.ConfigurationResource) error {
		kind, name := ObjectOf(item)
		if kind == "" || !options.Enabled(kind) {
			return nil
		}
		if isInline(item) {
			path += ".configMap"
			return cmp.Or(apirules.ObjectName(path+".name", name), checkData(path+".data", item.ConfigMap.Data))
		}
		if kind == model.KindCredentials {
			return checkCredentials(path+".platformCredentialsSet", item.PlatformCredentialsSet, s)
		}
		return apirules.ObjectName(path+"'s name", name)
	})
}

func checkCredentials(path string, credentials *v1.InlineCredentials, s *model.Stack) error {
	_, labelled := s.Labels[v1.LabelApplication]
	return cmp.Or(
		apirules.ObjectName(path+".name", credentials.Name),
		apirules.Refuse(credentials.Tokens == nil, path, "lacks tokens: list those it needs"),
		apirules.Refuse(!labelled, path, `needs the label "application": add it to the StackSet`),
	)
}

func checkData(path string, data map[string]string) error {
	size := 0
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if err := apirules.ConfigKey(path+"'s key", key); err != nil {
			return err
		}
		size += len(data[key])
	}
	return apirules.Refuse(size > corev1.MaxSecretSize, path, "has more than 1 MiB: split it")
}
