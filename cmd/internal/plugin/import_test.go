package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const importExample = "../../../docs/examples/import/shop.yaml"

func TestImportReadsFilesAsPeopleSaveThem(t *testing.T) {
	raw, err := os.ReadFile(importExample)
	if err != nil {
		t.Fatal(err)
	}
	_, want, _ := offline(t, "kubectl-stackset", "import -f "+importExample)
	parts := strings.Split(string(raw), "---\n")
	var items []string
	for _, part := range parts {
		item, err := yaml.YAMLToJSON([]byte(part))
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, string(item))
	}
	for form, files := range map[string][]string{
		"Windows":      {"\uFEFF# Saved by an editor\r\n" + strings.ReplaceAll(string(raw), "\n", "\r\n")},
		"List in JSON": {`{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",") + `]}`},
		"a file each":  parts,
	} {
		folder := t.TempDir()
		for i, text := range files {
			if err := os.WriteFile(filepath.Join(folder, string(rune('a'+i))+".yaml"), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if code, got, stderr := offline(t, "kubectl-stackset", "import -f "+folder); code != 0 || got != want {
			t.Errorf("%s: exit %d with %q and\n%s", form, code, stderr, got)
		}
	}
}

func TestImportRefusesWrongRequests(t *testing.T) {
	for line, want := range map[string]string{
		"import":                                   "name a workload",
		"import shop":                              "write deployment/NAME",
		"import statefulset/shop":                  "is no workload",
		"import deployment shop":                   "write KIND/NAME",
		"import -f absent.yaml":                    "absent.yaml",
		"import rollout/shop -f " + importExample:  `there is no Rollout "shop"`,
		"import --version=1_4 -f " + importExample: "cannot name a Service",
		"import --in-place --drop-labels -f -":     "leaves the pods their labels",
		"import --in-place --version=v2 -f -":      "drop --version",
		"import --all deployment/shop":             "--all takes every workload",
		"import --keep-labels --drop-labels -f -":  "exclude each other",
	} {
		code, stdout, stderr := offline(t, "kubectl-stackset", line)
		if code != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d with %q and %q, want 2 with %q", line, code, stdout, stderr, want)
		}
	}
}

func TestImportKeepsLabelsUnlessToldOtherwise(t *testing.T) {
	for flag, want := range map[string]bool{
		"--all": true, "--keep-labels": true, "--keep-labels=false": false, "--drop-labels": false,
	} {
		code, stdout, _ := offline(t, "kubectl-stackset", "import "+flag+" -f "+importExample)
		if code != 0 || strings.Contains(stdout, " app: shop\n") != want {
			t.Errorf("%s: exit %d with\n%s", flag, code, stdout)
		}
	}
}
