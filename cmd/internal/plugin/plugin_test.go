package plugin

import (
	"path/filepath"
	"strings"
	"testing"
)

// offline runs a command line with a kubeconfig that does not exist, so that no cluster can be reached.
func offline(t *testing.T, program, line string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	argv := append([]string{program, "--kubeconfig=" + filepath.Join(t.TempDir(), "absent")}, strings.Split(line, " ")...)
	code = Run(t.Context(), "v1.2.3", argv, &out, &errOut)
	return code, out.String(), errOut.String()
}

func TestWrongRequestsAreRefusedBeforeTheClusterIsAsked(t *testing.T) {
	for line, want := range map[string]string{
		"stats":                             "Did you mean this? status",
		"status":                            "name a StackSet. See 'kubectl stackset status --help'",
		"status a b":                        `unexpected argument "b"`,
		"status a -o wide":                  "use json or yaml",
		"list --nope":                       "unknown flag",
		"list -l a=(":                       "--selector",
		"traffic a v2":                      "write STACK WEIGHT",
		"traffic a v2 10 v3=5":              "write STACK WEIGHT",
		"traffic a =5":                      "write STACK WEIGHT",
		"traffic a v2 NaN":                  "from 0 to 100",
		"traffic a v2 -5":                   "from 0 to 100",
		"traffic a v1=50 v2=101":            "from 0 to 100",
		"traffic a v2 5 --timeout=1m":       "add --wait",
		"traffic a --wait --timeout=-1m":    "0 for no limit",
		"traffic a --wait --timeout=soon":   "invalid duration",
		"approve":                           "name a StackSet",
		"approve a --step=-1":               "--step is -1",
		"abort a --attempt=-2":              "--attempt is -2",
		"pause a --timeout=-1s":             "0 for no limit",
		"promote a --to v1":                 "unknown flag",
		"rollback a --to=":                  "--to is empty",
		"wait a --version=":                 "--version is empty",
		"detach":                            "name a StackSet",
		"detach a --timeout=-1s":            "0 for no limit",
		"wait a --version v1 --timeout=-1s": "0 for no limit",
		"history":                           "name a StackSet",
		"handback":                          "exactly one of",
		"handback a --all":                  "exactly one of",
		"handback a b":                      "unexpected argument",
	} {
		code, stdout, stderr := offline(t, "kubectl-stackset", line)
		if code != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d with %q and %q, want 2 with %q", line, code, stdout, stderr, want)
		}
	}
}

func TestWhatNeedsNoCluster(t *testing.T) {
	for _, test := range []struct{ program, line, want string }{
		{"kubectl-stackset", "version", "v1.2.3\n"},
		{"kubectl-stackset", "version -o yaml", "version: v1.2.3\n"},
		{"kubectl-stackset", "traffic --help", "kubectl stackset traffic STACKSET"},
		{"kubectl-stackset", "completion zsh", "#compdef kubectl-stackset"},
		{"/bin/" + completerName, "sta", "status\t"},
		{"/bin/" + completerName, "list -o ", "json\nyaml\n"},
	} {
		if code, stdout, _ := offline(t, test.program, test.line); code != 0 || !strings.Contains(stdout, test.want) {
			t.Errorf("%s: exit %d with %q, want %q", test.line, code, stdout, test.want)
		}
	}
}

func TestMissingKubeconfigIsNoRefusal(t *testing.T) {
	if code, _, stderr := offline(t, "kubectl-stackset", "list"); code != 1 || !strings.Contains(stderr, "absent") {
		t.Errorf("exit %d with %q", code, stderr)
	}
}
