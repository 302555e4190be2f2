package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Page is a window that shares no storage with any other.
type Page struct {
	*monitor
	ctx   context.Context
	close context.CancelFunc
}

// Open returns an empty page, which may load only from origin, such as http://127.0.0.1:8080.
// ctx bounds only the opening.
func (b *Browser) Open(ctx context.Context, origin string) (*Page, error) {
	p := &Page{monitor: &monitor{origin: origin}}
	p.ctx, p.close = chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext(), chromedp.WithListener(p.observe))
	defer context.AfterFunc(ctx, p.close)()
	// Only one window can have the real focus, and pages are used in parallel.
	_, err := chromedp.Call(p.ctx, emulation.SetFocusEmulationEnabled,
		emulation.SetFocusEmulationEnabledParams{Enabled: true})
	if err != nil {
		p.close()
		return nil, fmt.Errorf("open a page: %w", err)
	}
	return p, nil
}

// Close closes the window.
func (p *Page) Close() { p.close() }

// Visit goes to a path of the origin, which may have a query and a fragment, and waits until that has loaded.
func (p *Page) Visit(ctx context.Context, path string) error {
	return p.do(ctx, chromedp.Navigate(p.origin+path))
}

// Reload loads the present address again.
func (p *Page) Reload(ctx context.Context) error { return p.do(ctx, chromedp.Reload()) }

// Texts returns what each visible element that matches a CSS selector says, with single spaces between its words.
func (p *Page) Texts(ctx context.Context, selector string) ([]string, error) {
	return Call[[]string](ctx, p, `selector => (`+visible+`)(selector).map(`+textOf+`)`, selector)
}

// JavaScript functions that others are made of.
const (
	visible = `selector => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility())`
	textOf  = `e => (e.innerText ?? e.textContent).replace(/\s+/g, ' ').trim()`
)

// Call returns the result of a JavaScript function in the page.
func Call[T any](ctx context.Context, p *Page, function string, args ...string) (result T, err error) {
	quoted := make([]string, len(args))
	for i, arg := range args {
		text, err := json.Marshal(arg)
		if err != nil {
			return result, err
		}
		quoted[i] = string(text)
	}
	expression := "(" + function + ")(" + strings.Join(quoted, ", ") + ")"
	return run(ctx, p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// run gives up on an action when ctx ends, and leaves the page open.
func run[T any](ctx context.Context, p *Page, action chromedp.Action[T]) (T, error) {
	bounded, cancel := context.WithCancel(p.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return chromedp.Run(bounded, action)
}

func (p *Page) do(ctx context.Context, steps ...chromedp.Action[chromedp.Void]) error {
	_, err := run(ctx, p, chromedp.Steps(steps...))
	return err
}
