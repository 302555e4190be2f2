package endpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/oauth2/google"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/model"
)

// googleScope is the least that Google's managed Prometheus accepts.
const googleScope = "https://www.googleapis.com/auth/monitoring.read"

// OAuth2 says how to get an access token: as a client with a secret, or from Google.
type OAuth2 struct {
	TokenURL         string `json:"tokenURL"`
	ClientID         string `json:"clientID"`
	ClientSecretFile string `json:"clientSecretFile"`
	// Parameters go with the request for a token, as an audience does.
	Parameters map[string]string `json:"parameters"`
	Google     *Google           `json:"google"`
	Scopes     []string          `json:"scopes"`
	// TLS is for the token server.
	TLS outbound.TLS `json:"tls"`
}

// Google names a service account's key. Without one, the default credentials are used.
type Google struct {
	KeyFile string `json:"keyFile"`
}

func (o *OAuth2) validate(found *outbound.Problems) {
	var own outbound.Problems
	var server *url.URL
	if o.Google == nil {
		server = o.validateClient(&own)
	} else if o.TokenURL+o.ClientID+o.ClientSecretFile != "" || len(o.Parameters) > 0 {
		own.Add("google", "cannot be used together with tokenURL, clientID, clientSecretFile or parameters: remove them")
	}
	for i, scope := range o.Scopes {
		if len(strings.Fields(scope)) != 1 {
			own.Add(fmt.Sprintf("scopes[%d]", i), "is not one word: give each scope as an item of its own")
		}
	}
	own.CheckTLS(o.TLS, server)
	for _, problem := range own {
		found.Note(inOAuth2(&problem))
	}
}

func (o *OAuth2) validateClient(found *outbound.Problems) *url.URL {
	if o.TokenURL+o.ClientID+o.ClientSecretFile == "" {
		found.Add("tokenURL", "is missing: give it with clientID and clientSecretFile, or write google: {}")
		return nil
	}
	if o.ClientID == "" {
		found.Add("clientID", "is missing: give the client's ID")
	}
	if o.ClientSecretFile == "" {
		found.Add("clientSecretFile", "is missing: name a file that holds the client's secret")
	}
	for _, name := range []string{"client_id", "client_secret", "scope", "grant_type"} {
		if _, set := o.Parameters[name]; set {
			found.Add("parameters", "%q comes from the other fields: remove it", name)
		}
	}
	return found.CheckURL("tokenURL", o.TokenURL)
}

// inOAuth2 gives a problem of one of OAuth2's fields, or nil, its place in the endpoint.
func inOAuth2(problem *outbound.FieldError) *outbound.FieldError {
	if problem == nil {
		return nil
	}
	return &outbound.FieldError{Field: "oauth2." + problem.Field, Message: problem.Message}
}

// readSecret returns the client's secret or Google's key, or nothing for the default credentials.
func (o *OAuth2) readSecret() (string, *outbound.FieldError) {
	if o.Google == nil {
		return outbound.ReadLine("oauth2.clientSecretFile", o.ClientSecretFile)
	}
	const field = "oauth2.google.keyFile"
	key, problem := outbound.ReadSecret(field, o.Google.KeyFile)
	if key == "" {
		return "", problem
	}
	if account, err := google.JWTConfigFromJSON([]byte(key)); err == nil && account.Email != "" {
		if block, _ := pem.Decode(account.PrivateKey); block != nil {
			return key, nil
		}
	}
	message := o.Google.KeyFile + " is no service account's key: give the JSON file as Google issued it"
	return "", &outbound.FieldError{Field: field, Message: message}
}

// token asks for a new token. The libraries take their HTTP client from the context.
func (o *OAuth2) token(ctx context.Context, secret string) (*oauth2.Token, error) {
	if o.Google == nil {
		client := clientcredentials.Config{
			TokenURL: strings.TrimSpace(o.TokenURL), ClientID: o.ClientID, ClientSecret: secret,
			Scopes: o.Scopes, EndpointParams: url.Values{},
		}
		for name, value := range o.Parameters {
			client.EndpointParams.Set(name, value)
		}
		return client.Token(ctx)
	}
	scopes := o.Scopes
	if len(scopes) == 0 {
		scopes = []string{googleScope}
	}
	if secret != "" {
		account, err := google.JWTConfigFromJSON([]byte(secret), scopes...)
		if err != nil {
			return nil, err
		}
		return account.TokenSource(ctx).Token()
	}
	source, err := google.DefaultTokenSource(ctx, scopes...)
	if err != nil {
		return nil, model.SafeError("no default credentials of Google were found: check the controller's ServiceAccount")
	}
	return source.Token()
}

// tokenClient is the authenticator for OAuth2.
type tokenClient struct {
	OAuth2
	transport *outbound.Transport
	issued    lease[string]
}

func (c *tokenClient) check() *outbound.FieldError {
	_, problem := c.readSecret()
	return cmp.Or(problem, inOAuth2(c.transport.Check()))
}

func (c *tokenClient) refused() { c.issued.drop() }

func (c *tokenClient) authenticate(request *http.Request) error {
	secret, problem := c.readSecret()
	if problem != nil {
		return problem
	}
	token, err := c.issued.get(request.Context(), secret, func(ctx context.Context) (string, time.Time, error) {
		return c.fetch(ctx, secret)
	})
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	return nil
}

func (c *tokenClient) fetch(ctx context.Context, secret string) (string, time.Time, error) {
	exchange := &tokenExchange{transport: c.transport}
	client := &http.Client{Transport: exchange, Timeout: fetchTimeout}
	token, err := c.token(context.WithValue(ctx, oauth2.HTTPClient, client), secret)
	if err != nil && exchange.status == http.StatusTooManyRequests {
		return "", time.Time{}, &throttledError{retryAt: exchange.retryAt}
	}
	if err != nil || token.AccessToken == "" || !outbound.IsHeader("Authorization", token.AccessToken) {
		return "", time.Time{}, model.SafeError("no OAuth2 token: " + exchange.explain(err))
	}
	return token.AccessToken, token.Expiry, nil
}

// tokenExchange carries the requests of one fetch. It refuses redirects, and
// remembers how the last request ended, as the libraries flatten that into text.
type tokenExchange struct {
	transport *outbound.Transport
	status    int
	retryAt   time.Time
	err       error
}

func (x *tokenExchange) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := x.transport.RoundTrip(request)
	x.status, x.err = 0, err
	if err != nil {
		return nil, err
	}
	x.status, x.retryAt = response.StatusCode, retryAt(response.Header, time.Now())
	if x.status/100 == 3 {
		_ = response.Body.Close()
		return nil, redirectError(x.status)
	}
	return response, nil
}

// explain passes on nothing of the libraries' errors, which quote the reply and the address.
func (x *tokenExchange) explain(err error) string {
	safe, isSafe := errors.AsType[model.SafeError](err)
	switch {
	case x.err != nil:
		return outbound.Explain(x.err, "token server")
	case x.status/100 == 3:
		return redirectError(x.status).Error()
	case x.status >= http.StatusBadRequest:
		return fmt.Sprintf("the token server's reply is HTTP %d%s", x.status, standardCode(err))
	case isSafe:
		return safe.Error()
	case x.status == 0:
		return "the credentials cannot be used, or their issuer did not answer"
	}
	return "the token server's reply holds none" + standardCode(err)
}

// standardCode returns the code of a refusal in brackets, if it is one of RFC 6749.
func standardCode(err error) string {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return ""
	}
	var body struct{ Error string }
	_ = json.Unmarshal(refusal.Body, &body) // Another kind of body has no code.
	code := cmp.Or(refusal.ErrorCode, body.Error)
	if !slices.Contains([]string{
		"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type",
		"invalid_scope", "access_denied",
	}, code) {
		return ""
	}
	return " (" + code + ")"
}
