package receiver

import (
	"cmp"
	"net/url"

	"github.com/stackshift-io/stackshift/controller/outbound"
)

// routingKeyLength is that of every integration key of PagerDuty.
const routingKeyLength = 32

// secrets is what a request needs, and no log or status may show. The URL counts, as a webhook has no other.
type secrets struct {
	url               *url.URL
	token, routingKey string
}

// readSecrets takes the files as they are now, so that a rotated secret is used at the next try.
func (c *Config) readSecrets() (secrets, outbound.Problems) {
	var found outbound.Problems
	read := func(field, path string) string {
		line, problem := outbound.ReadLine(field, path)
		found.Note(problem)
		return line
	}
	s := secrets{token: read("tokenFile", c.TokenFile), routingKey: read("routingKeyFile", c.RoutingKeyFile)}
	if s.routingKey != "" && len(s.routingKey) != routingKeyLength {
		found.Add("routingKeyFile", "%s holds no integration key, which has %d characters: put only that key in it",
			c.RoutingKeyFile, routingKeyLength)
	}
	if c.URLFile == "" {
		s.url = found.CheckURL("url", cmp.Or(c.URL, c.defaultURL()))
	} else if text := read("urlFile", c.URLFile); text != "" {
		s.url = found.CheckURL("urlFile", text)
	}
	found.CheckTLS(c.TLS, s.url)
	return s, found
}

// defaultURL returns the vendor's own address, where there is one for all customers.
func (c *Config) defaultURL() string {
	switch {
	case c.usesSlackToken():
		return "https://slack.com/api/chat.postMessage"
	case c.Type == PagerDuty:
		return "https://events.pagerduty.com"
	}
	return ""
}

func (c *Config) usesSlackToken() bool { return c.Type == Slack && c.TokenFile != "" }
