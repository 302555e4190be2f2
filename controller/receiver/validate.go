package receiver

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/model"
)

// maxCluster bounds the cluster's name, which is in every headline.
const maxCluster = 100

// validate returns what is wrong with the config. It reads no file, and never repeats a URL.
func (c *Config) validate() outbound.Problems {
	var found outbound.Problems
	found.CheckName(c.Name)
	found.CheckNamespaces(c.Namespaces)
	c.validateOccasions(&found)
	if _, known := formats[c.Type]; known {
		c.validateAddress(&found)
		c.validateCredentials(&found)
	} else {
		found.Add("type", "%q is no type: give CloudEvents, Slack, Teams or PagerDuty", c.Type)
	}
	if len(c.Cluster) > maxCluster || strings.ContainsFunc(c.Cluster, unicode.IsControl) {
		found.Add("cluster", "is no short name: give one line of at most %d bytes", maxCluster)
	}
	if c.MessagesPerMinute != nil && *c.MessagesPerMinute < 1 {
		found.Add("messagesPerMinute", "is %d: give 1 or more, or remove the field", *c.MessagesPerMinute)
	}
	return found
}

func (c *Config) validateOccasions(found *outbound.Problems) {
	if c.Occasions != nil && len(c.Occasions) == 0 {
		found.Add("occasions", "is empty: name some, or remove the field for all")
	}
	for i, occasion := range c.Occasions {
		if !slices.Contains(model.Occasions(), occasion) {
			found.Add(fmt.Sprintf("occasions[%d]", i),
				"%q is no occasion: give one of %v in each item", occasion, model.Occasions())
		}
	}
}

func (c *Config) validateAddress(found *outbound.Problems) {
	switch {
	case c.URL != "" && c.URLFile != "":
		found.Add("urlFile", "cannot be used together with url: remove one")
	case c.URL == "" && c.URLFile == "" && c.defaultURL() == "":
		found.Add("url", "is missing: give the address to post to, or in urlFile a file that holds it")
	}
}

func (c *Config) validateCredentials(found *outbound.Problems) {
	if c.TokenFile != "" && c.Type != CloudEvents && c.Type != Slack {
		found.Add("tokenFile", "has no use for the type %s: remove it", c.Type)
	}
	switch needed := c.Type == PagerDuty; {
	case needed && c.RoutingKeyFile == "":
		found.Add("routingKeyFile", "is missing: name a file that holds the integration key of a service")
	case !needed && c.RoutingKeyFile != "":
		found.Add("routingKeyFile", "has no use for the type %s: remove it", c.Type)
	}
	switch needed := c.usesSlackToken(); {
	case needed && strings.TrimSpace(c.Channel) == "":
		found.Add("channel", `is missing: give the channel's id, or its name in quotes, like "#releases"`)
	case !needed && c.Channel != "":
		found.Add("channel", "is only for Slack with a tokenFile, as a webhook has its own channel: remove it")
	}
}
