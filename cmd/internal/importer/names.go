package importer

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// chooseName names the StackSet so that no object generated for it needs the name of an existing one. The controller
// takes over no object but the Service, so it could not create such a Stack.
func (c *conversion) chooseName() error {
	name := cmp.Or(c.Name, c.workload.name)
	conflict := c.nameConflict(name)
	if conflict != nil && c.Name == "" {
		name += "-stackset"
		c.caution("The StackSet is called %s, as it would otherwise need the name of %s. --name chooses another.",
			name, conflict)
		conflict = c.nameConflict(name)
	}
	if conflict != nil && c.InPlace {
		return failure.Refuse("the StackSet %s would need the name of %s: pass another --name", name, conflict)
	} else if conflict != nil {
		return failure.Refuse("the StackSet %s would need the name of %s: pass another --name or --version", name, conflict)
	}
	longest := model.StackName(name, c.Version)
	if c.stack.Group != nil {
		longest += groups.ServeSuffix
	}
	violations := slices.Concat(
		validation.IsDNS1035Label(longest), validation.IsDNS1123Label(name), validation.IsDNS1123Subdomain(c.Version))
	if len(violations) > 0 && c.InPlace {
		return failure.Refuse("%q and a revision's hash cannot name a Service: pass a --name of lower-case letters, digits "+
			"and dashes, which begins with a letter and has %d at most", name,
			validation.DNS1123LabelMaxLength-len("-"+longestRevision))
	} else if len(violations) > 0 {
		return failure.Refuse("%q cannot name a Service: pass a --name and --version of lower-case letters, "+
			"digits and dashes, which begin with a letter and come to 63 at most. A version may have dots", longest)
	}
	if c.find(stackSets, name) != nil {
		c.caution("The StackSet %s exists, and applying this would change it. --name chooses another.", name)
	}
	c.StackSet.TypeMeta = typeMeta("StackSet")
	c.StackSet.Name, c.StackSet.Namespace = name, c.Namespace
	c.names[c.Namespace+"/"+name] = c.workload
	return nil
}

// nameConflict returns an existing object whose name a StackSet of the given name would need, or nil.
func (c *conversion) nameConflict(name string) *object {
	stack := model.StackName(name, c.Version)
	candidates := []*object{
		c.find(services, stack),
		c.find(services, stack+groups.ServeSuffix),
		c.find(autoscalers, stack),
		c.find(ingresses, stack),
		c.find(httpRoutes, stack),
		c.find(budgets, stack),
		c.names[c.Namespace+"/"+name],
	}
	if c.stack.Workload == v1.WorkloadCloneSet {
		candidates = append(candidates, c.find(cloneSets, stack))
	} else if c.stack.Group == nil {
		candidates = append(candidates, c.find(deployments, stack))
	}
	if c.spec.HTTPRoute != nil {
		candidates = append(candidates, c.find(httpRoutes, name))
	}
	if c.spec.GRPCRoute != nil {
		candidates = append(candidates, c.find(grpcRoutes, name), c.find(grpcRoutes, stack))
	}
	if c.spec.VirtualService != nil {
		candidates = append(candidates, c.find(virtualServices, name))
	}
	for _, o := range candidates {
		if o != nil && !generated(o) {
			return o
		}
	}
	return nil
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1.SchemeGroupVersion.String(), Kind: kind}
}
