package endpoint

import (
	"net/http"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestTheRefusalsOfCloudsAreWordedByUs(t *testing.T) {
	google := func(status string) string {
		return `{"error": {"code": 1, "message": "` + secret + `", "status": "` + status + `"}}`
	}
	aws := func(message string) string { return `{"message": "` + message + secret + `"}` }
	for _, test := range []struct {
		status           int
		code, body, want string
	}{
		{403, "", google("PERMISSION_DENIED"), "HTTP 403: Google denies access"},
		{401, "", google("UNAUTHENTICATED"), "HTTP 401: Google does not accept the token"},
		{400, "", google("INVALID_ARGUMENT"), "HTTP 400: Google refused the request"},
		{403, "", google(secret), "HTTP 403 Forbidden"},
		{403, "AccessDeniedException", aws(""), "HTTP 403: AWS denies access"},
		{403, "InvalidSignatureException", aws("Signature expired: "), "check the node's clock"},
		{403, "", aws("Credential should be scoped to "), "check sigv4.region"},
		{404, "ResourceNotFoundException:" + secret, "", "HTTP 404: AWS does not know the workspace"},
		{403, secret, aws(""), "HTTP 403 Forbidden"},
		{400, "", `{"status": "error", "errorType": "bad_data", "error": "` + secret + `"}`, "Prometheus refused"},
	} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Amzn-ErrorType", test.code)
			replying(test.status, test.body)(w, r)
		})
		check(t, at(t, address), asking(promql.Query("up")), fails(test.want))
	}
}

func TestARateLimitOfAnIssuerPutsAMeasurementOff(t *testing.T) {
	awayFromAWS(t, replying(400, "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>"))
	unasked := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request went without credentials") })
	folder := t.TempDir()
	writeKeys(t, folder, "FIRST")
	role := &SigV4{Region: "eu-west-1", AccessKeyFile: "id", SecretKeyFile: "secret", RoleARN: testRole}
	want := model.Reading{Error: "HTTP 429", Throttled: true}
	check(t, only(t, Config{URL: unasked, SigV4: role}, folder), echo(), want)

	client := &OAuth2{ClientID: "me", ClientSecretFile: "secret"}
	client.TokenURL = serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Reset", "4000000000")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	want.RetryAt = time.Unix(4_000_000_000, 0)
	check(t, only(t, Config{URL: unasked, OAuth2: client}, folder), echo(), want)
}
