// Package browser drives headless Chromium as a user would, on pages that a test serves on loopback.
package browser

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/chromedp/chromedp"
)

// Browser is a running Chromium. It ends with this process at the latest.
type Browser struct {
	ctx  context.Context
	stop context.CancelFunc
}

// Start runs the Chromium at path with an empty profile. ctx bounds only the start.
func Start(ctx context.Context, path string) (*Browser, error) {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		// Chromium does not start as root with its own sandbox. Everybody else keeps that protection.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Neither a page nor Chromium itself can leave the machine: the rule covers addresses as well as names.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
	})
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(ctx), options...)
	first, _ := chromedp.NewContext(allocator) // It ends with the allocator.
	defer context.AfterFunc(ctx, stop)()
	if err := chromedp.Do(first); err != nil {
		stop()
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	return &Browser{ctx: first, stop: stop}, nil
}

// Close ends Chromium and removes its profile.
func (b *Browser) Close() { b.stop() }
