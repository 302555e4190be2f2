package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// readReceivers reads a file of receivers that lies beside the secrets which the example names.
func readReceivers(t *testing.T, text string) (model.Receivers, error) {
	t.Helper()
	folder := t.TempDir()
	for name, content := range map[string]string{
		"receivers.yaml": text, "slack/token": "xoxb-hunter2\n", "audit/token": "hunter2", "empty": "\n",
		"slack/webhook": "https://example.org/hunter2\r\n", "teams/billing": "\ufeffhttps://example.org/?sig=hunter2",
		"pagerduty/shop": "hunter2" + strings.Repeat("0", 25), "lines": "hunter2\nhunter2",
	} {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := openReceivers(filepath.Join(folder, "receivers.yaml"))
	if err != nil {
		return nil, err
	}
	return receiver.Set(file.Current().ByName).Known(), nil
}

func TestTheExampleOfReceivers(t *testing.T) {
	example, err := os.ReadFile("../../docs/examples/controller/receivers.yaml")
	if err != nil {
		t.Fatal(err)
	}
	known, err := readReceivers(t, string(example))
	if err != nil {
		t.Fatal(err)
	}
	failures := []v1.Occasion{v1.OccasionAborted, v1.OccasionRolledBack, v1.OccasionStalled}
	want := model.Receivers{
		"shop-chat":     {Namespaces: []string{"shop"}},
		"shop-pager":    {Namespaces: []string{"shop"}},
		"platform-chat": {Default: true, Occasions: failures},
		"billing-chat":  {},
		"audit":         {Default: true},
	}
	if difference := cmp.Diff(want, known); difference != "" {
		t.Errorf("(-want +have):\n%s", difference)
	}
}

func TestBadReceiversAreRefusedByField(t *testing.T) {
	const (
		typed = "receivers:\n- name: ops\n  type: "
		slack = typed + "Slack\n  "
		pager = typed + "PagerDuty\n  "
		valid = typed + "Teams\n  url: https://example.org/hunter2\n  "
	)
	for text, want := range map[string]string{
		"receiver: []":             `did you mean "receivers"?`,
		"receivers: [{name: Ops}]": `:1: receivers[0].name: "Ops" is no name`,
		valid + "\n- name: ops":    `receivers[1].name: "ops" is also the name of receivers[0]`,
		typed + "slack":            `:3: receivers[0].type: "slack" is no type: give CloudEvents, Slack`,

		slack:                                            "receivers[0].url: is missing",
		slack + "url: example.org/hunter2":               ":4: receivers[0].url: is missing or no HTTP URL",
		slack + "url: http://me:hunter2@a":               "url: holds a user or password",
		slack + "url: [http://a/hunter2]":                "url: is a list",
		slack + "urlFile: https://a/hunter2":             "urlFile: cannot be read",
		slack + "urlFile: missing":                       "urlFile: cannot be read (no such file or directory)",
		slack + "urlFile: empty":                         "empty is empty",
		slack + "urlFile: slack/token":                   "urlFile: is missing or no HTTP URL",
		slack + "token: xoxb-hunter2":                    `did you mean "tokenFile"?`,
		slack + "tokenFile: xoxb-hunter2\n  channel: C1": "tokenFile: cannot be read",
		slack + "tokenFile: lines\n  channel: a":         "is not one line",
		slack + "tokenFile: a\n  channel: #ops":          "channel: is missing: give the channel's id, or its name in quotes",
		slack + "urlFile: a\n  channel: ops":             "channel: is only for Slack with a tokenFile",
		pager:                                            "routingKeyFile: is missing",
		pager + "routingKeyFile: slack/token":            "holds no integration key",

		pager + "routingKeyFile: hunter2" + strings.Repeat("a", 25): "routingKeyFile: cannot be read",

		valid + "urlFile: a":                 "urlFile: cannot be used together with url",
		valid + "tokenFile: a":               "tokenFile: has no use for the type Teams",
		valid + "routingKeyFile: a":          "routingKeyFile: has no use for the type Teams",
		valid + "namespaces:\n  # - shop":    "namespaces: is empty",
		valid + "occasions: []":              "occasions: is empty",
		valid + "occasions: [Started, done]": `occasions[1]: "done" is no occasion: give one of [Started Waiting`,
		valid + `cluster: "a\nb"`:            "cluster: is no short name",
		valid + "messagesPerMinute: 0":       "messagesPerMinute: is 0: give 1 or more",
		valid + "tls: {caFile: slack/token}": "token holds no certificate",
		valid + "tls: {certFile: a}":         "tls.keyFile: is missing",
	} {
		_, err := readReceivers(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngives %v\nwant  %s, and no secret", text, err, want)
		}
	}
}
