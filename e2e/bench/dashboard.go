package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"time"

	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

var dashboardAddress = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#token=(\S+)\s`)

// dashboard measures the plugin's dashboard over the standing fleet, with its first page open. No controller runs.
func (b *bench) dashboard(ctx context.Context) error {
	if b.Plugin == "" {
		return errors.New("give kubectl-stackset with --plugin")
	}
	ctx, cancel := context.WithTimeout(ctx, b.Patience)
	defer cancel()
	began := time.Now()
	plugin, err := b.group.Start(process.Command{
		Path: b.Plugin, Log: filepath.Join(b.group.Dir(), "dashboard.log"), Env: []string{"HOME=" + b.group.Dir()},
		Args: []string{"dashboard", "--kubeconfig", filepath.Join(b.site, userFile), "--namespace", standingNamespace},
	})
	if err != nil {
		return err
	}
	defer plugin.Kill()
	closePage, err := b.openFleetPage(ctx, plugin)
	if err != nil {
		return err
	}
	defer closePage()
	before, beforeErr := usageOf(plugin.PID())
	pauseErr := pause(ctx, b.Idle)
	after, afterErr := usageOf(plugin.PID())
	for _, source := range b.Sources {
		b.table.Set("Dashboard: from its start to the whole fleet's page", "s", source, before.at.Sub(began).Seconds())
		b.table.Set("Dashboard: CPU while that page is open", "s/min", source, after.cpuSince(before))
		b.table.Set("Dashboard: peak memory", "MiB", source, after.peakMiB)
	}
	return errors.Join(beforeErr, pauseErr, afterErr)
}

// openFleetPage returns once the page's stream has a frame that counts every StackSet.
func (b *bench) openFleetPage(ctx context.Context, plugin *process.Process) (closePage func(), err error) {
	var address []string
	err = plugin.Await(ctx, func(context.Context) error {
		if address = dashboardAddress.FindStringSubmatch(plugin.Log()); address == nil {
			return errors.New("the dashboard has printed no address")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address[1]+"/live/", http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+address[2])
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	closePage = func() { _ = response.Body.Close() } // It was only read.
	whole := regexp.MustCompile(fmt.Sprintf(` %d\\n +in namespace`, b.StackSets+len(b.twinsOf(b.standing).Names)))
	for frames := bufio.NewReader(response.Body); ; {
		frame, err := frames.ReadBytes('\n')
		if err != nil {
			closePage()
			return nil, fmt.Errorf("read the fleet's page: %w", err)
		}
		if whole.Match(frame) {
			return closePage, nil
		}
	}
}
