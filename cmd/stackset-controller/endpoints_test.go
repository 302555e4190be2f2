package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/util/cert"

	"github.com/stackshift-io/stackshift/controller/endpoint"
	"github.com/stackshift-io/stackshift/core/model"
)

// endpointsWith writes an endpoints file beside the credentials that the example names.
func endpointsWith(t *testing.T, text string, certificate, key []byte) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range map[string]string{
		"endpoints.yaml": text, "long-term/token": "hunter2", "tests/password": "hunter2", "empty": "\n",
		"aws/access-key": "ID", "aws/secret-key": "hunter2", "gateway/key": "hunter2", "thanos/client-secret": "hunter2",
		"tests/ca.crt": string(certificate), "tests/tls.crt": string(certificate), "tests/tls.key": string(key),
	} {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, "endpoints.yaml")
}

func TestTheExampleOfEndpoints(t *testing.T) {
	example, err := os.ReadFile("../../docs/examples/controller/endpoints.yaml")
	if err != nil {
		t.Fatal(err)
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("tests.internal", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	text := string(example) + "---\nendpoints: [{name: more, url: 'http://[::1]:9090'}]"
	endpoints, err := openEndpoints(endpointsWith(t, text, certificate, key))
	if err != nil {
		t.Fatal(err)
	}
	want := model.Endpoints{
		"main":           {},
		"long-term":      {},
		"checkout-tests": {Namespaces: []string{"checkout", "checkout-staging"}},
		"amazon":         {},
		"google":         {},
		"other-account":  {},
		"thanos":         {},
		"more":           {},
	}
	if difference := cmp.Diff(want, endpoint.Set(endpoints.Current().ByName).Known()); difference != "" {
		t.Errorf("(-want +have):\n%s", difference)
	}
}

func TestBadEndpointsAreRefusedByField(t *testing.T) {
	const named = "endpoints:\n- name: main\n  "
	const valid = named + "url: https://example.org\n  "
	for text, want := range map[string]string{
		"# nothing":                 "is empty",
		"endpoint: []":              `:1: endpoint: unknown field: did you mean "endpoints"?`,
		"endpoints: [{name: Main}]": `:1: endpoints[0].name: "Main" is no name`,
		valid + "\n- name: main":    `:5: endpoints[1].name: "main" is also the name of endpoints[0]`,

		named:                                           ":2: endpoints[0].url: is missing",
		named + "url: prometheus:9090":                  ":3: endpoints[0].url: is missing or no HTTP URL",
		named + "url: http://a:99999":                   "url: has no valid port",
		named + "url: http://me:hunter2@a":              "url: holds a user or password",
		named + "url: http://a?key=hunter2%":            "url: has a query that cannot be read",
		named + "url: http://a#hunter2":                 "url: has a fragment",
		named + "url: http://a/b/../c":                  "url: has ..",
		named + "url: http://a\n  tls: {serverName: a}": ":4: endpoints[0].tls: has no effect",

		valid + "namespaces: []":                      ":4: endpoints[0].namespaces: is empty",
		valid + "namespaces:\n  # - shop":             ":4: endpoints[0].namespaces: is empty",
		valid + "namespaces: [a, 'team-*']":           "namespaces[1]: \"team-*\" is no namespace",
		valid + "namespaces: a, b":                    "namespaces: is text, but must be a list",
		valid + "namespace: [a]":                      `did you mean "namespaces"?`,
		valid + "headers: {authorization: hunter2}":   "use bearerTokenFile",
		valid + "headers: {Host: a}":                  "belongs to the connection",
		valid + "headers: {a b: hunter2}":             "is no header name",
		valid + "bearerToken: hunter2":                `did you mean "bearerTokenFile"?`,
		valid + "bearerTokenFile: missing":            "bearerTokenFile: cannot be read (no such file or directory)",
		valid + "headerFiles: {Key: hunter2}":         "and not the secret itself",
		valid + "bearerTokenFile: empty":              "empty is empty",
		valid + "bearerTokenFile: a\n  basicAuth: {}": "basicAuth: cannot be used together",
		valid + "basicAuth: {passwordFile: a}":        "basicAuth.username: is missing",
		valid + "basicAuth: {username: a}":            "basicAuth.passwordFile: is missing",
		valid + "tls: {caFile: tests/password}":       "password holds no certificate",
		valid + "tls: {certFile: a}":                  "tls.keyFile: is missing",
		valid + "tls: {keyFile: a}":                   "tls.certFile: is missing",

		valid + "tls: {certFile: &p tests/password, keyFile: *p}": "both in PEM",

		valid + "headerFiles: {Host: a}":                       "belongs to the connection",
		valid + "headerFiles: {a b: a}":                        "is no header name",
		valid + "headerFiles: {A: }":                           "headerFiles.A: has no path",
		valid + "headerFiles: {A: empty}":                      ":4: endpoints[0].headerFiles.A: ",
		valid + "headerFiles: {A: a}\n  headers: {a: b}":       "headerFiles.A: is set twice",
		valid + "headerFiles: {authorization: a}\n  sigv4: {}": "cannot be used together with sigv4",

		valid + "sigv4: {}":                   "sigv4.region: is missing",
		valid + "sigv4: {service: A B}":       "sigv4.service: is no signing name",
		valid + "sigv4: {secretKey: hunter2}": `did you mean "secretKeyFile"?`,
		valid + "sigv4: {secretKeyFile: a}":   "sigv4.accessKeyFile: is missing",
		valid + "sigv4: {accessKeyFile: a}":   "sigv4.secretKeyFile: is missing",
		valid + "sigv4: {roleARN: query}":     "sigv4.roleARN: is no role's ARN",
		valid + "sigv4: {externalID: a}":      "sigv4.externalID: has no effect",
		valid + "sigv4: {}\n  oauth2: {}":     "oauth2: cannot be used together with sigv4",

		valid + "oauth2: {google: }":                          "or write google: {}",
		valid + "oauth2: {google: {}, clientID: a}":           "oauth2.google: cannot be used together",
		valid + "oauth2: {google: {keyFile: tests/password}}": "is no service account's key",
		valid + "oauth2: {google: {}, scopes: [a b]}":         "oauth2.scopes[0]: is not one word",
		valid + "oauth2: {google: {}, tls: {caFile: empty}}":  "oauth2.tls.caFile: ",
		valid + "oauth2: {clientID: a}":                       "oauth2.clientSecretFile: is missing",
		valid + "oauth2: {tokenURL: 'http://a:hunter2@b'}":    "oauth2.tokenURL: holds a user",

		valid + "oauth2: {clientID: a, parameters: {client_secret: hunter2}}": "comes from the other fields",
	} {
		_, err := openEndpoints(endpointsWith(t, text, nil, nil))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngives %v\nwant  %s, and no secret", text, err, want)
		}
	}
}
