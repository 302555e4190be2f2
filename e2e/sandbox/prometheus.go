package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

const prometheusConfig = `
scrape_configs:
  - job_name: skipper
    scrape_interval: 500ms
    static_configs: [{targets: [%q]}]
  - job_name: others
    scrape_interval: 500ms
    file_sd_configs: [{files: [%q], refresh_interval: 1s}]
`

// Prometheus returns the URL of a Prometheus that has begun to scrape the router.
// The first call starts it, which needs binaries.Prometheus. It ends with the cluster.
func (c *Cluster) Prometheus(ctx context.Context) (_ string, err error) {
	c.monitoring.Lock()
	defer c.monitoring.Unlock()
	if c.prometheus == "" {
		c.prometheus, err = c.startPrometheus(ctx)
	}
	return c.prometheus, err
}

// Scrape has the cluster's Prometheus scrape /metrics at a host and port too, until stop is called.
// It may take some seconds to begin.
func (c *Cluster) Scrape(address string) (stop func() error, err error) {
	if err := os.MkdirAll(c.targetsDir(), 0o700); err != nil {
		return nil, err
	}
	file := filepath.Join(c.targetsDir(), address+".json")
	stop = func() error { return os.Remove(file) }
	return stop, os.WriteFile(file, fmt.Appendf(nil, `[{"targets": [%q]}]`, address), 0o600)
}

func (c *Cluster) targetsDir() string { return filepath.Join(c.Dir(), "prometheus-targets") }

func (c *Cluster) startPrometheus(ctx context.Context) (string, error) {
	if c.Router == nil {
		return "", errors.New("the cluster has no router for Prometheus to scrape")
	}
	program, err := binaries.Prometheus.Find()
	if err != nil {
		return "", err
	}
	address, err := process.FreeAddress(ctx)
	if err != nil {
		return "", err
	}
	files := filepath.Join(c.Dir(), "prometheus")
	config := fmt.Appendf(nil, prometheusConfig, c.Router.MetricsAddress(), filepath.Join(c.targetsDir(), "*.json"))
	if err := os.MkdirAll(c.targetsDir(), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(files+".yaml", config, 0o600); err != nil {
		return "", err
	}
	server, err := c.group.Start(process.Command{Path: program, Log: files + ".log", Args: []string{
		"--config.file=" + files + ".yaml", "--storage.tsdb.path=" + files, "--web.listen-address=" + address.String(),
	}})
	if err != nil {
		return "", err
	}
	url := "http://" + address.String()
	if err := server.Await(ctx, func(ctx context.Context) error { return hasScraped(ctx, url) }); err != nil {
		server.Kill()
		return "", err
	}
	return url, nil
}

func hasScraped(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/api/v1/targets", http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	targets, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(targets, []byte(`"health":"up"`)) {
		return fmt.Errorf("the router has not been scraped: %s", targets)
	}
	return err
}
