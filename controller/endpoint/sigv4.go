package endpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/model"
)

// SigV4 says how to sign requests for AWS. Without key files, the SDK's default chain finds the credentials.
type SigV4 struct {
	Region string `json:"region"`
	// Service is aps, the managed Prometheus, unless it is set.
	Service          string `json:"service"`
	AccessKeyFile    string `json:"accessKeyFile"`
	SecretKeyFile    string `json:"secretKeyFile"`
	SessionTokenFile string `json:"sessionTokenFile"`
	RoleARN          string `json:"roleARN"`
	ExternalID       string `json:"externalID"`
}

var (
	awsName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	roleARN = regexp.MustCompile(`^arn:[a-z-]+:iam::\d{12}:role/\S+$`)
)

func (s *SigV4) validate(found *outbound.Problems) {
	if !awsName.MatchString(s.Region) {
		found.Add("sigv4.region", "is missing or no region: give the workspace's, such as eu-central-1")
	}
	if s.Service != "" && !awsName.MatchString(s.Service) {
		found.Add("sigv4.service", "is no signing name: give one like aps, or remove the field")
	}
	if s.AccessKeyFile == "" && s.SecretKeyFile+s.SessionTokenFile != "" {
		found.Add("sigv4.accessKeyFile", "is missing: name a file that holds the access key's ID")
	}
	if s.AccessKeyFile != "" && s.SecretKeyFile == "" {
		found.Add("sigv4.secretKeyFile", "is missing: name a file that holds the secret of sigv4.accessKeyFile")
	}
	if s.RoleARN != "" && !roleARN.MatchString(s.RoleARN) {
		found.Add("sigv4.roleARN", "is no role's ARN: give one like arn:aws:iam::123456789012:role/NAME")
	}
	if s.RoleARN == "" && s.ExternalID != "" {
		found.Add("sigv4.externalID", "has no effect without sigv4.roleARN: name the role, or remove it")
	}
}

// readKeys returns no keys if the settings name no files.
func (s *SigV4) readKeys() (aws.Credentials, *outbound.FieldError) {
	id, badID := outbound.ReadLine("sigv4.accessKeyFile", s.AccessKeyFile)
	secret, badSecret := outbound.ReadLine("sigv4.secretKeyFile", s.SecretKeyFile)
	token, badToken := outbound.ReadLine("sigv4.sessionTokenFile", s.SessionTokenFile)
	return aws.Credentials{AccessKeyID: id, SecretAccessKey: secret, SessionToken: token},
		cmp.Or(badID, badSecret, badToken)
}

// signer is the authenticator for SigV4.
type signer struct {
	SigV4
	issued lease[aws.Credentials]
}

func (s *signer) check() *outbound.FieldError {
	_, problem := s.readKeys()
	return problem
}

func (s *signer) refused() { s.issued.drop() }

func (s *signer) authenticate(request *http.Request) error {
	keys, err := s.credentials(request.Context())
	if err != nil {
		return err
	}
	hash := sha256.New()
	body, err := request.GetBody()
	if err == nil {
		_, err = io.Copy(hash, body)
	}
	if err != nil {
		return err
	}
	// A key without values is a mark for the transport. It is not sent, so it must not be signed.
	if values, marked := request.Header[idempotencyKey]; marked && values == nil {
		delete(request.Header, idempotencyKey)
		defer func() { request.Header[idempotencyKey] = nil }()
	}
	return v4.NewSigner().SignHTTP(request.Context(), keys, request, hex.EncodeToString(hash.Sum(nil)),
		cmp.Or(s.Service, "aps"), s.Region, time.Now())
}

// credentials asks nobody if the files have all that is needed.
func (s *signer) credentials(ctx context.Context) (aws.Credentials, error) {
	keys, problem := s.readKeys()
	if problem != nil {
		return keys, problem
	}
	if keys.HasKeys() && s.RoleARN == "" {
		return keys, nil
	}
	source := strings.Join([]string{keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken}, "\n")
	return s.issued.get(ctx, source, func(ctx context.Context) (aws.Credentials, time.Time, error) {
		issued, err := s.fetch(ctx, keys)
		if err != nil {
			return issued, time.Time{}, explainAWS(err)
		}
		if !issued.CanExpire {
			return issued, time.Time{}, nil
		}
		return issued, issued.Expires, nil
	})
}

// fetch builds the SDK's chain afresh each time, so that it keeps no failure and sees rotated files.
func (s *signer) fetch(ctx context.Context, keys aws.Credentials) (aws.Credentials, error) {
	client := awshttp.NewBuildableClient().WithTimeout(fetchTimeout).WithTransportOptions(func(t *http.Transport) {
		t.Proxy, t.DisableKeepAlives = proxyUnlessRedirected, true
	})
	options := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithRegion(s.Region),
		awsconfig.WithHTTPClient(client),
		awsconfig.WithEndpointCredentialOptions(func(o *endpointcreds.Options) {
			o.HTTPClient, o.Retryer = client, aws.NopRetryer{}
		}),
		awsconfig.WithLogger(logging.Nop{}),
		// The next measurement is the next attempt.
		awsconfig.WithRetryMaxAttempts(1),
	}
	if keys.HasKeys() {
		options = append(options, awsconfig.WithCredentialsProvider(credentials.StaticCredentialsProvider{Value: keys}))
	}
	config, err := awsconfig.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Credentials{}, model.SafeError("the controller's AWS_ variables or AWS config file cannot be used")
	}
	if s.RoleARN == "" {
		return config.Credentials.Retrieve(ctx)
	}
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(config), s.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = "stackset-controller"
		if s.ExternalID != "" {
			o.ExternalID = &s.ExternalID
		}
	}).Retrieve(ctx)
}

// proxyUnlessRedirected is how redirects are stopped. The SDK's client follows a 307 or 308,
// and has no setting for that. Any other client would break AWS_CA_BUNDLE.
func proxyUnlessRedirected(request *http.Request) (*url.URL, error) {
	if request.Response != nil {
		return nil, redirectError(request.Response.StatusCode)
	}
	return http.ProxyFromEnvironment(request)
}

// explainAWS passes on nothing of the SDK's errors, which quote replies, addresses and ARNs.
func explainAWS(err error) error {
	if (retry.ThrottleErrorCode{Codes: retry.DefaultThrottleErrorCodes}).IsErrorThrottle(err).Bool() {
		return &throttledError{}
	}
	reason := "none were found, or their issuer cannot be reached: check the controller's ServiceAccount"
	if safe, ok := errors.AsType[model.SafeError](err); ok {
		reason = safe.Error()
	} else if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		reason = cmp.Or(awsReason(refusal.ErrorCode(), refusal.ErrorMessage()), "their issuer answered with an error")
	} else if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok && reply.HTTPStatusCode() != 0 {
		reason = fmt.Sprintf("their issuer's reply is HTTP %d, and holds none", reply.HTTPStatusCode())
	}
	return model.SafeError("no AWS credentials: " + reason)
}
