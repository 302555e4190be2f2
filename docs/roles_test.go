package docs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// rulesBlock matches the rules of the one role in a file.
var rulesBlock = regexp.MustCompile(`(?ms)^rules:\n.*?^---$`)

// The shipped roles grant just what the features in core/builtin declare.
func TestGeneratedRolesAreCurrent(t *testing.T) {
	for role, rules := range declaredRules() {
		path := "install/rbac.yaml"
		if role != "" {
			path = filepath.Join("install/components", role, "rbac.yaml")
		}
		have := read(t, path)
		if count := len(rulesBlock.FindAllString(have, -1)); count != 1 {
			t.Fatalf("%s has %d lists of rules, want one", path, count)
		}
		want := rulesBlock.ReplaceAllLiteralString(have, renderRules(rules)+"---")
		if have == want {
			continue
		}
		if !*update {
			t.Errorf("%s is out of date: run make generate (-have +want):\n%s", path, cmp.Diff(have, want))
		} else if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

type rule struct {
	group, resource string
	verbs           []model.Verb
}

// declaredRules returns the rules of each role. That of the base role has the empty name.
func declaredRules() map[string][]rule {
	roles := map[string][]rule{}
	for _, feature := range builtin.Features() {
		for _, info := range feature.Kinds {
			verbs := append([]model.Verb{"get", "list", "watch"}, info.Writes...)
			roles[info.Role] = append(roles[info.Role], rule{info.Version.Group, info.Plural, verbs})
			if info.WritesStatus {
				status := rule{info.Version.Group, info.Plural + "/status", []model.Verb{model.VerbPatch}}
				roles[info.Role] = append(roles[info.Role], status)
			}
		}
		for _, right := range feature.Rights {
			info := builtin.Kinds().Info(right.Kind)
			roles[right.Role] = append(roles[right.Role], rule{info.Version.Group, info.Plural, right.Verbs})
		}
	}
	// Events are the daemon's own, and no feature's.
	roles[""] = append(roles[""], rule{"", "events", []model.Verb{model.VerbCreate, model.VerbPatch}})
	return roles
}

func renderRules(rules []rule) string {
	var text strings.Builder
	text.WriteString("rules:\n  # make generate writes these rules from the declarations in core/builtin.\n")
	for _, r := range rules {
		verbs := strings.ReplaceAll(fmt.Sprint(r.verbs), " ", ", ")
		fmt.Fprintf(&text, "  - apiGroups: [%q]\n    resources: [%s]\n    verbs: %s\n", r.group, r.resource, verbs)
	}
	return text.String()
}
