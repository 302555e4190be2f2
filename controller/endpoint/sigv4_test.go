package endpoint

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/analysis/web"
)

const testRole = "arn:aws:iam::123456789012:role/" + secret

// awayFromAWS leaves the SDK nothing of this machine's, no metadata service, and only this STS.
func awayFromAWS(t *testing.T, sts http.HandlerFunc) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "none"))
	// The chain's own client of STS does not heed AWS_ENDPOINT_URL.
	t.Setenv("AWS_ENDPOINT_URL_STS", serve(t, sts))
}

var signedBy = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)$`)

// signerOf checks a request as AWS does, with no code of the SDK's. The secret of the key ID is ID-hunter2.
// It returns the ID, the region, the service and the session token, or else nothing.
func signerOf(r *http.Request, body []byte) string {
	match := signedBy.FindStringSubmatch(r.Header.Get("Authorization"))
	if match == nil {
		return ""
	}
	id, scope, names, signature := match[1], match[2], match[3], match[4]
	r.Header.Set("Host", r.Host)
	var headers strings.Builder
	for name := range strings.SplitSeq(names, ";") {
		if r.Header.Values(name) == nil {
			return ""
		}
		fmt.Fprintf(&headers, "%s:%s\n", name, r.Header.Get(name))
	}
	// AWS escapes the escaped path again, and takes a + in the query for itself.
	path := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	query, _ := url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, "+", "%2B"))
	canonical := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n%x",
		r.Method, path, strings.ReplaceAll(query.Encode(), "+", "%20"), &headers, names, sha256.Sum256(body))
	digest := sha256.Sum256([]byte(canonical))
	text := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, digest)
	key, parts := []byte("AWS4"+id+"-"+secret), strings.Split(scope, "/")
	for _, part := range append(parts, text) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	if fmt.Sprintf("%x", key) != signature {
		return ""
	}
	return strings.TrimSpace(strings.Join([]string{id, parts[1], parts[2], r.Header.Get("X-Amz-Security-Token")}, " "))
}

// workspace answers a query with 1, and anything else with who signed it. With onlyGet it refuses a POST.
func workspace(t *testing.T, onlyGet bool) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		who := signerOf(r, body)
		switch {
		case onlyGet && r.Method != http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case who == "":
			w.Header().Set("X-Amzn-ErrorType", "InvalidSignatureException:http://"+secret)
			replying(403, `{"message": "`+secret+`"}`)(w, r)
		case strings.HasSuffix(r.URL.Path, "/api/v1/query"):
			fmt.Fprint(w, scalar(1))
		default:
			fmt.Fprintf(w, "%q", who)
		}
	}) + "/workspaces/ws-1"
}

func writeKeys(t *testing.T, folder, id string) {
	writeFile(t, folder, "id", id+"\n")
	writeFile(t, folder, "secret", id+"-"+secret+"\r\n")
}

// issuing is the reply of STS with credentials.
func issuing(w http.ResponseWriter, action, id string) {
	expires := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[2]s</AccessKeyId>
		<SecretAccessKey>%[2]s-%[3]s</SecretAccessKey><SessionToken>session</SessionToken><Expiration>%[4]s</Expiration>
		</Credentials></%[1]sResult></%[1]sResponse>`, action, id, secret, expires)
}

func TestSignaturesHoldWithKeysFromFiles(t *testing.T) {
	awayFromAWS(t, func(http.ResponseWriter, *http.Request) { t.Error("STS was asked") })
	folder := t.TempDir()
	writeKeys(t, folder, "FIRST")
	settings := &SigV4{Region: "eu-west-1", AccessKeyFile: "id", SecretKeyFile: "secret"}
	for _, onlyGet := range []bool{false, true} {
		config := Config{URL: workspace(t, onlyGet) + "?z=a+b", SigV4: settings, Headers: map[string]string{"X-A": "b"}}
		check(t, only(t, config, folder), asking(promql.Query(`sum by (a) (up{b=~"ü.+"})`)), values(1.0))
	}

	endpoints := only(t, Config{URL: workspace(t, false), SigV4: settings}, folder)
	odd := web.Call{Method: "PUT", Path: "a b/c%2Fd?b=1 2&a=", Body: "{}", JSONPath: "{$}"}
	check(t, endpoints, asking(odd), values("FIRST eu-west-1 aps"))
	check(t, endpoints, asking(web.Call{Headers: map[string]string{"X-Amz-Target": "a"}}), fails("may not set"))
	writeKeys(t, folder, "SECOND")
	check(t, endpoints, echo(), values("SECOND eu-west-1 aps"))

	writeFile(t, folder, "token", "session")
	settings.Service, settings.SessionTokenFile = "execute-api", "token"
	check(t, only(t, Config{URL: workspace(t, false), SigV4: settings}, folder), echo(),
		values("SECOND eu-west-1 execute-api session"))

	writeFile(t, folder, "secret", secret)
	check(t, endpoints, asking(promql.Query("up")), fails("HTTP 403: AWS does not accept the signature"))
	writeFile(t, folder, "secret", "")
	check(t, endpoints, echo(), fails("sigv4.secretKeyFile cannot be used"))
}

func TestARoleIsAssumedOnceForEachKey(t *testing.T) {
	var calls atomic.Int32
	awayFromAWS(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		body, _ := io.ReadAll(r.Body)
		form, _ := url.ParseQuery(string(body))
		id, scope, _ := strings.Cut(signerOf(r, body), " ")
		if scope != "eu-west-1 sts" || form.Get("RoleArn") != testRole || form.Get("ExternalId") != "shop" {
			t.Errorf("STS got %s, signed for %q", body, scope)
		}
		issuing(w, "AssumeRole", "ROLE"+id)
	})
	folder := t.TempDir()
	writeKeys(t, folder, "FIRST")
	endpoints := only(t, Config{URL: workspace(t, false), SigV4: &SigV4{
		Region: "eu-west-1", AccessKeyFile: "id", SecretKeyFile: "secret", RoleARN: testRole, ExternalID: "shop",
	}}, folder)
	if calls.Load() != 0 {
		t.Error("STS was asked before the first measurement")
	}
	for _, id := range []string{"FIRST", "FIRST", "SECOND", "SECOND"} {
		writeKeys(t, folder, id)
		check(t, endpoints, echo(), values("ROLE"+id+" eu-west-1 aps session"))
	}
	if calls.Load() != 2 {
		t.Errorf("STS was asked %d times", calls.Load())
	}
}

func TestTheDefaultChainOfAWS(t *testing.T) {
	awayFromAWS(t, func(w http.ResponseWriter, r *http.Request) {
		issuing(w, "AssumeRoleWithWebIdentity", r.FormValue("WebIdentityToken"))
	})
	fresh := func() Set { return only(t, Config{URL: workspace(t, false), SigV4: &SigV4{Region: "us-east-1"}}, "") }
	endpoints := fresh()
	check(t, endpoints, echo(), fails("no AWS credentials: none were found"))

	folder := t.TempDir()
	writeFile(t, folder, "token", "ACCOUNT")
	t.Setenv("AWS_ROLE_ARN", testRole)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", filepath.Join(folder, "token"))
	check(t, endpoints, echo(), values("ACCOUNT us-east-1 aps session"))

	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "")
	t.Setenv("AWS_ACCESS_KEY_ID", "ENV")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "ENV-"+secret)
	check(t, fresh(), echo(), values("ENV us-east-1 aps"))
}

func TestThePodIdentityOfAWS(t *testing.T) {
	awayFromAWS(t, func(http.ResponseWriter, *http.Request) { t.Error("STS was asked") })
	agent := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
			return
		}
		fmt.Fprintf(w, `{"AccessKeyId": "POD", "SecretAccessKey": "POD-%s", "Token": "session"}`, secret)
	})
	endpoints := only(t, Config{URL: workspace(t, false), SigV4: &SigV4{Region: "us-east-1"}}, "")
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent+"/moved")
	check(t, endpoints, echo(), fails("is a redirect (HTTP 307)"))
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent)
	check(t, endpoints, echo(), values("POD us-east-1 aps session"))
}

func TestAMisbehavingSTS(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	refusing := func(code string) http.HandlerFunc {
		return replying(403,
			"<ErrorResponse><Error><Code>"+code+"</Code><Message>"+secret+"</Message></Error></ErrorResponse>")
	}
	for want, sts := range map[string]http.HandlerFunc{
		"no AWS credentials: AWS denies access": refusing("AccessDenied"),
		"their issuer answered with an error":   refusing(secret),
		"their issuer's reply is HTTP 307":      http.RedirectHandler(other, http.StatusTemporaryRedirect).ServeHTTP,
		"no AWS credentials":                    replying(200, "<a>"+secret+"</a>"),
		"within the measurement's timeout":      nil,
	} {
		t.Run(want, func(t *testing.T) {
			request := echo()
			if sts == nil {
				request.Timeout = 50 * time.Millisecond
				// The fetch outlives the measurement, and has to find STS's address before the test unsets that.
				asked := make(chan struct{})
				noteAsked := sync.OnceFunc(func() { close(asked) })
				defer func() { <-asked }()
				sts = func(http.ResponseWriter, *http.Request) {
					noteAsked()
					<-t.Context().Done()
				}
			}
			awayFromAWS(t, sts)
			folder := t.TempDir()
			writeKeys(t, folder, "FIRST")
			settings := &SigV4{Region: "eu-west-1", AccessKeyFile: "id", SecretKeyFile: "secret", RoleARN: testRole}
			check(t, only(t, Config{URL: other, SigV4: settings}, folder), request, fails(want))
		})
	}
}
