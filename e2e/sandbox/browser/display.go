package browser

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Scheme is the value of prefers-color-scheme.
type Scheme string

// The schemes.
const (
	Light Scheme = "light"
	Dark  Scheme = "dark"
)

// Display is a window's size in CSS pixels, and its user's colour scheme.
type Display struct {
	Width, Height int64
	Scheme        Scheme
}

// Show puts the page on a display. Its user prefers no motion, so that no screenshot catches a transition halfway.
func (p *Page) Show(ctx context.Context, d Display) error {
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: string(d.Scheme)},
		{Name: "prefers-reduced-motion", Value: "reduce"},
	}}
	return p.do(ctx, chromedp.EmulateViewport(d.Width, d.Height),
		chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
			_, err := cdp.Call(ctx, t, emulation.SetEmulatedMedia, media)
			return err
		}))
}

// Overflow returns by how many pixels the page can be scrolled sideways.
func (p *Page) Overflow(ctx context.Context) (int, error) {
	return Call[int](ctx, p, `() => document.documentElement.scrollWidth - document.documentElement.clientWidth`)
}

// Screenshot returns the whole page as a PNG.
func (p *Page) Screenshot(ctx context.Context) ([]byte, error) {
	const lossless = 100
	return run(ctx, p, chromedp.FullScreenshot(lossless))
}
