package scenarios

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

func TestVersionFlagNeedsNoOther(t *testing.T) {
	t.Parallel()
	output, err := runBinary(t, "--version")

	require.NoError(t, err, output)
	assert.Regexp(t, `^\S[^\n]*\n$`, output)
}

func TestBadCommandLineNamesTheFlag(t *testing.T) {
	t.Parallel()
	for flag, args := range map[string][]string{
		"cluster-domain": {},
		"no-such-flag":   {"--cluster-domain=example.org", "--no-such-flag"},
	} {
		output, err := runBinary(t, args...)
		require.Error(t, err, output)
		assert.Contains(t, output, flag)
	}
}

func TestEveryLogLineIsJSON(t *testing.T) {
	s := newScenario(t, "--log-format=json", "--debug")
	// A refused event is logged by client-go, which has a logger of its own.
	s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), func(r apiproxy.Request) bool {
		return r.Resource == "events"
	})
	s.deploy("app")
	s.awaitRequests(1, isForbiddenWrite)
	require.NoError(t, s.daemon.Stop(patiently(t)))

	log := s.daemon.Log()
	assert.Contains(t, log, "app-v1")
	for line := range strings.Lines(log) {
		var entry struct {
			Level   string    `json:"level"`
			Message string    `json:"msg"`
			Time    time.Time `json:"time"`
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
		assert.NotEmpty(t, entry.Level, line)
		assert.NotEmpty(t, entry.Message, line)
		assert.NotZero(t, entry.Time, line)
	}
}

func TestSIGTERMEndsTheDaemonWhileRequestsHang(t *testing.T) {
	t.Parallel()
	for name, match := range map[string]apiproxy.Match{
		"reads":  verbs("list", "watch"),
		"writes": writesTo("stacks", "app-v1"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newNamespace(t, shared)
			d := s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace})
			d.API.Inject(apiproxy.Hang(), match)
			s.create("app")
			s.start(d)
			s.awaitRequests(1, match)

			assert.NoError(t, d.Stop(patiently(t)))
		})
	}
}
