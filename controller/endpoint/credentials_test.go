package endpoint

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/analysis/web"
	"github.com/stackshift-io/stackshift/core/model"
)

func echo() model.MeasurementRequest { return asking(web.Call{JSONPath: "{$}"}) }

func TestTokenIsReadAtEachUse(t *testing.T) {
	folder := t.TempDir()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%q", r.Header.Get("Authorization"))
	})
	writeFile(t, folder, "token", "first\n")
	endpoints := only(t, Config{URL: address, BearerTokenFile: "token"}, folder)
	check(t, endpoints, echo(), values("Bearer first"))

	for _, saved := range []string{"ab", "\uFEFFab \r\n", "\xFF\xFEa\x00b\x00\r\x00\n\x00"} {
		writeFile(t, folder, "token", saved)
		check(t, endpoints, echo(), values("Bearer ab"))
	}
	for _, saved := range []string{secret + "\n" + secret, "\n"} {
		writeFile(t, folder, "token", saved)
		check(t, endpoints, echo(), fails("bearerTokenFile cannot be used"))
	}
	if err := os.Remove(filepath.Join(folder, "token")); err != nil {
		t.Fatal(err)
	}
	check(t, endpoints, asking(promql.Query("up")), fails("bearerTokenFile cannot be used"))
}

func TestPasswordIsReadAtEachUse(t *testing.T) {
	folder := t.TempDir()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != " a:b " {
			http.Error(w, password, http.StatusUnauthorized)
			return
		}
		replying(200, scalar(1))(w, r)
	})
	writeFile(t, folder, "password", secret)
	auth := &BasicAuth{"me", filepath.Join(folder, "password")}
	endpoints := only(t, Config{URL: address, BasicAuth: auth}, "elsewhere")
	check(t, endpoints, asking(promql.Query("up")), fails("HTTP 401"))
	writeFile(t, folder, "password", " a:b \r\n")
	check(t, endpoints, asking(promql.Query("up")), values(1.0))
}

// selfSigned writes FILE.crt and FILE.key for a host name.
func selfSigned(t *testing.T, folder, file, name string) tls.Certificate {
	t.Helper()
	public, key, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		t.Fatal(err)
	}
	encodedKey, _ := x509.MarshalPKCS8PrivateKey(key)
	writeFile(t, folder, file+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	writeFile(t, folder, file+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})))
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}
}

func TestTLSFilesAreReadAtEachUse(t *testing.T) {
	folder := t.TempDir()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%q", r.TLS.PeerCertificates[0].DNSNames[0])
	}))
	// In TLS 1.2 the client learns of a refusal within the handshake, and so always in the same way.
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{selfSigned(t, folder, "ca", secret+".test")},
		ClientAuth:   tls.RequireAnyClientCert,
		MaxVersion:   tls.VersionTLS12,
	}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	with := func(files outbound.TLS) Set { return only(t, Config{URL: server.URL, TLS: files}, folder) }

	check(t, with(outbound.TLS{ServerName: secret + ".test"}), echo(), fails("not trusted"))
	check(t, with(outbound.TLS{CAFile: "ca.crt"}), echo(), fails("not trusted"))
	check(t, with(outbound.TLS{CAFile: "ca.crt", ServerName: secret + ".test"}), echo(),
		fails("refused the TLS handshake"))

	selfSigned(t, folder, "client", "first.test")
	endpoints := with(outbound.TLS{
		CAFile: "ca.crt", ServerName: secret + ".test", CertFile: "client.crt", KeyFile: "client.key",
	})
	check(t, endpoints, echo(), values("first.test"))
	writeFile(t, folder, "client.key", secret)
	check(t, endpoints, echo(), fails("tls.certFile cannot be used"))
	selfSigned(t, folder, "client", "second.test")
	check(t, endpoints, echo(), values("second.test"))
	selfSigned(t, folder, "ca", secret+".test")
	check(t, endpoints, echo(), fails("not trusted"))
}

func TestHeaderFilesAreReadAtEachUse(t *testing.T) {
	folder := t.TempDir()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%q", r.Header.Get("X-Key")+"/"+r.Header.Get("Authorization"))
	})
	writeFile(t, folder, "key", "first\n")
	writeFile(t, folder, "scheme", "Api-Token a")
	files := map[string]string{"X-KEY": "key", "authorization": "scheme"}
	endpoints := only(t, Config{URL: address, HeaderFiles: files}, folder)
	check(t, endpoints, echo(), values("first/Api-Token a"))
	writeFile(t, folder, "key", "\uFEFFsecond \r\n")
	check(t, endpoints, echo(), values("second/Api-Token a"))

	check(t, endpoints, asking(web.Call{Headers: map[string]string{"x_key": "mine"}}), fails("may not set"))
	writeFile(t, folder, "key", secret+"\nHost: other")
	check(t, endpoints, echo(), fails("the endpoint's headerFiles.X-KEY cannot be used"))
}
