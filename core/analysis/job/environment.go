package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
)

// environment returns a variable for each placeholder, sorted by name: args.max-rate is ARGS_MAX_RATE.
func environment(scope placeholder.Scope) []corev1.EnvVar {
	names := slices.Collect(maps.Keys(scope.Values))
	for argument := range scope.Args {
		names = append(names, placeholder.ArgsPrefix+argument)
	}
	slices.Sort(names)

	underscores := strings.NewReplacer(".", "_", "-", "_")
	variables := make([]corev1.EnvVar, 0, len(names))
	for _, name := range names {
		value, _ := scope.Text(name) // The arguments were checked when the run was accepted.
		variables = append(variables, corev1.EnvVar{
			Name: strings.ToUpper(underscores.Replace(name)),
			// Doubling a $ keeps the kubelet from expanding it.
			Value: strings.ReplaceAll(value, "$", "$$"),
		})
	}
	slices.SortStableFunc(variables, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
	return variables
}

// validateEnvironment refuses two placeholders that give the same variable. Sorting has made them neighbours.
func validateEnvironment(variables []corev1.EnvVar) error {
	for i := 1; i < len(variables); i++ {
		if variables[i].Name == variables[i-1].Name {
			return fmt.Errorf("job would get %s twice, from names that differ only in case, - or _: rename one",
				variables[i].Name)
		}
	}
	return nil
}
