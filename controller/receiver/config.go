package receiver

import (
	"github.com/stackshift-io/stackshift/controller/outbound"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Type is the service behind a receiver, which decides the format.
type Type string

// The types.
const (
	CloudEvents Type = "CloudEvents"
	Slack       Type = "Slack"
	Teams       Type = "Teams"
	PagerDuty   Type = "PagerDuty"
)

// Config is one entry of the operator's file.
type Config struct {
	Name string `json:"name"`
	Type Type   `json:"type"`

	URL            string       `json:"url"`
	URLFile        string       `json:"urlFile"`
	TokenFile      string       `json:"tokenFile"`
	RoutingKeyFile string       `json:"routingKeyFile"`
	Channel        string       `json:"channel"`
	TLS            outbound.TLS `json:"tls"`

	// Namespaces is nil for all.
	Namespaces []string `json:"namespaces"`
	Default    bool     `json:"default"`
	// Occasions is nil for all.
	Occasions []v1.Occasion `json:"occasions"`

	// Cluster tells this cluster's messages from those of others.
	Cluster string `json:"cluster"`
	// MessagesPerMinute is nil for the pace of the type.
	MessagesPerMinute *int `json:"messagesPerMinute"`
}

// inFolder returns the config with its relative paths counted from a folder.
func (c Config) inFolder(folder string) Config {
	outbound.InFolder(folder, &c.URLFile, &c.TokenFile, &c.RoutingKeyFile)
	c.TLS = c.TLS.InFolder(folder)
	return c
}
