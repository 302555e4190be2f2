package endpoint

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
)

// withReason adds to the error of a bare status what the gateway of a cloud meant by it, if that is known.
// The reply only chooses among words of our own.
func withReason(err error, reply model.HTTPReply) error {
	status, bare := errors.AsType[model.StatusError](err)
	if !bare {
		return err
	}
	var body struct {
		Message string
		Error   struct{ Status string }
	}
	_ = json.Unmarshal(reply.Body, &body) // Another kind of body has no reason.
	reason := googleReasons[body.Error.Status]
	if code, _, _ := strings.Cut(http.Header(reply.Header).Get("X-Amzn-ErrorType"), ":"); reason == "" {
		reason = awsReason(code, body.Message)
	}
	if reason == "" {
		return err
	}
	return errors.Join(model.SafeErrorf("%s: %s", status, reason), err)
}

var googleReasons = map[string]string{
	"UNAUTHENTICATED":   "Google does not accept the token: check the endpoint's oauth2",
	"PERMISSION_DENIED": "Google denies access: check the project, and that the account has roles/monitoring.viewer",
	"NOT_FOUND":         "Google does not know the project or the path: check the endpoint's url",
	"INVALID_ARGUMENT":  "Google refused the request as invalid: run the query by hand to see why",
}

// awsReason words an error of AWS, or returns nothing. One code has several causes, which its message tells apart.
func awsReason(code, message string) string {
	switch {
	case strings.HasPrefix(message, "Signature expired"), strings.HasPrefix(message, "Signature not yet current"):
		return "AWS finds the signature's time wrong: check the node's clock"
	case strings.HasPrefix(message, "Credential should be scoped"):
		return "the signature is for another region or service: check sigv4.region and sigv4.service"
	}
	return awsReasons[strings.TrimSuffix(code, "Exception")]
}

const (
	awsUnknownKey   = "AWS does not know the access key or its session token"
	awsBadSignature = "AWS does not accept the signature: check the secret key, and that no proxy changes the request"
)

var awsReasons = map[string]string{
	"AccessDenied":               "AWS denies access: check the identity's policy, and a role's trust policy",
	"ExpiredToken":               "the AWS credentials have expired",
	"InvalidClientTokenId":       awsUnknownKey,
	"UnrecognizedClient":         awsUnknownKey,
	"InvalidIdentityToken":       "AWS does not accept the token of the controller's ServiceAccount",
	"InvalidSignature":           awsBadSignature,
	"SignatureDoesNotMatch":      awsBadSignature,
	"MissingAuthenticationToken": "AWS wants a signature: set the endpoint's sigv4",
	"ResourceNotFound":           "AWS does not know the workspace: check the endpoint's url",
}
