package endpoint

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/analysis/web"
)

// bearerEcho answers with the header Authorization, but refuses any request for /refuse.
func bearerEcho(t *testing.T) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, "%q", r.Header.Get("Authorization"))
	})
}

func granting(w http.ResponseWriter, token string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token": %q, "token_type": "bearer", "expires_in": 3600}`, token)
}

// googleKey is the key file of a service account whose tokens come from a test's server.
func googleKey(t *testing.T, key *rsa.PrivateKey, account, tokenURL string) string {
	t.Helper()
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	return fmt.Sprintf(`{"type": "service_account", "client_email": %q, "token_uri": %q, "private_key": %q}`,
		account, tokenURL, private)
}

func newRSAKey(t *testing.T) *rsa.PrivateKey {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestAClientsTokenIsKeptUntilItsSecretRotatesOrItIsRefused(t *testing.T) {
	var issued atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, password, _ := r.BasicAuth()
		_ = r.ParseForm()
		if form := r.PostForm.Encode(); id != "me" || form != "audience=thanos&grant_type=client_credentials&scope=a+b" {
			t.Errorf("%s asked with %s", id, form)
		}
		granting(w, fmt.Sprint(password, issued.Add(1)))
	}))
	defer server.Close()
	folder := t.TempDir()
	certificate := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
	writeFile(t, folder, "ca", string(pem.EncodeToMemory(certificate)))
	writeFile(t, folder, "secret", "first\n")
	endpoints := only(t, Config{URL: bearerEcho(t), OAuth2: &OAuth2{
		TokenURL: server.URL, ClientID: "me", ClientSecretFile: "secret", Scopes: []string{"a", "b"},
		Parameters: map[string]string{"audience": "thanos"}, TLS: outbound.TLS{CAFile: "ca"},
	}}, folder)
	if issued.Load() != 0 {
		t.Error("a token was fetched before the first measurement")
	}

	check(t, endpoints, echo(), values("Bearer first1"))
	check(t, endpoints, echo(), values("Bearer first1"))
	writeFile(t, folder, "secret", "second")
	check(t, endpoints, echo(), values("Bearer second2"))
	check(t, endpoints, asking(web.Call{Path: "refuse"}), values(401))
	check(t, endpoints, echo(), values("Bearer second3"))
	writeFile(t, folder, "secret", "")
	check(t, endpoints, echo(), fails("oauth2.clientSecretFile cannot be used"))
}

func TestATokenServerMayWantTheSecretInTheForm(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_secret") != secret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		granting(w, "token")
	})
	folder := t.TempDir()
	writeFile(t, folder, "secret", secret)
	settings := &OAuth2{TokenURL: server, ClientID: "me", ClientSecretFile: "secret"}
	check(t, only(t, Config{URL: bearerEcho(t), OAuth2: settings}, folder), echo(), values("Bearer token"))
}

func TestGooglesTokenIsBoughtWithASignedAssertion(t *testing.T) {
	key := newRSAKey(t)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		parts := append(strings.Split(r.FormValue("assertion"), "."), "", "")
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
		digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
		var claims struct{ Iss, Scope string }
		if rsa.VerifyPKCS1v15(&key.PublicKey, crypto.SHA256, digest[:], signature) != nil ||
			json.Unmarshal(payload, &claims) != nil || claims.Scope != googleScope {
			t.Errorf("the assertion %s does not hold", payload)
		}
		granting(w, claims.Iss)
	})
	folder := t.TempDir()
	writeFile(t, folder, "key", googleKey(t, key, "first", server))
	// With this variable the library looks no further, even if the file is missing.
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(folder, "default"))
	with := func(google Google) Set {
		return only(t, Config{URL: bearerEcho(t), OAuth2: &OAuth2{Google: &google}}, folder)
	}

	endpoints := with(Google{KeyFile: "key"})
	check(t, endpoints, echo(), values("Bearer first"))
	check(t, endpoints, asking(web.Call{Headers: map[string]string{"X-Goog-User-Project": "a"}}), fails("may not set"))
	writeFile(t, folder, "key", googleKey(t, key, "second", server))
	check(t, endpoints, echo(), values("Bearer second"))
	writeFile(t, folder, "key", secret)
	check(t, endpoints, echo(), fails("oauth2.google.keyFile cannot be used"))

	endpoints = with(Google{})
	check(t, endpoints, echo(), fails("no default credentials"))
	writeFile(t, folder, "default", googleKey(t, key, "default", server))
	check(t, endpoints, echo(), values("Bearer default"))
}

func TestAMisbehavingTokenServer(t *testing.T) {
	key := newRSAKey(t)
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent on") })
	const hangs = "within the measurement's timeout"
	for want, server := range map[string]string{
		"no OAuth2 token: the token server's reply is HTTP 400 (invalid_grant)": serve(t,
			replying(400, `{"error": "invalid_grant", "error_description": "`+secret+`"}`)),
		"reply is HTTP 500":          serve(t, replying(500, `{"error": "`+secret+`"}`)),
		"reply holds none":           serve(t, replying(200, secret)),
		"server's reply holds none":  serve(t, func(w http.ResponseWriter, _ *http.Request) { granting(w, secret+"\n") }),
		"is a redirect (HTTP 307)":   serve(t, http.RedirectHandler(other, http.StatusTemporaryRedirect).ServeHTTP),
		"the connection was refused": "http://127.0.0.1:1/" + secret,
		hangs:                        serve(t, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }),
	} {
		folder := t.TempDir()
		writeFile(t, folder, "secret", secret)
		writeFile(t, folder, "key", googleKey(t, key, secret, server))
		request := echo()
		if want == hangs {
			request.Timeout = 50 * time.Millisecond
		}
		for _, settings := range []*OAuth2{
			{TokenURL: server, ClientID: secret, ClientSecretFile: "secret"},
			{Google: &Google{KeyFile: "key"}},
		} {
			check(t, only(t, Config{URL: other, OAuth2: settings}, folder), request, fails(want))
		}
	}
}
