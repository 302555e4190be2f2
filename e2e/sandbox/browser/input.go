package browser

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Keys that have no letter.
const (
	Tab    = kb.Tab
	Enter  = kb.Enter
	Escape = kb.Escape
)

// aim scrolls to an element and returns its middle. A live page may move the element before the mouse gets there,
// so aim also swallows a click that lands elsewhere, and notes the miss.
const aim = `(selector, text) => {
	const target = (` + visible + `)(selector).find(e => text === '' || (` + textOf + `)(e) === text);
	if (!target) throw new Error('there is none');
	if (target.disabled) throw new Error('it is disabled');
	target.scrollIntoView({block: 'nearest', inline: 'nearest', behavior: 'instant'});
	window.clickMissed = true;
	window.clickGuard = event => {
		window.clickMissed = !target.contains(event.target);
		removeEventListener('click', window.clickGuard, true);
		if (window.clickMissed) {
			event.preventDefault();
			event.stopImmediatePropagation();
		}
	};
	addEventListener('click', window.clickGuard, true);
	const box = target.getClientRects()[0];
	return {x: box.x + box.width / 2, y: box.y + box.height / 2};
}`

// missed is false in another document, which only a hit can have led to.
const missed = `() => { removeEventListener('click', window.clickGuard, true); return window.clickMissed === true; }`

// Click uses the mouse on the first visible element that matches a CSS selector and says text, unless that is empty.
// If the element is missing, disabled or covered, it clicks nothing and fails, so the caller may try again.
func (p *Page) Click(ctx context.Context, selector, text string) error {
	type point struct {
		X float64 `json:"x"`
		Y float64 `json:"y"`
	}
	middle, err := Call[point](ctx, p, aim, selector, text)
	if err == nil {
		err = p.do(ctx, chromedp.MouseClickXY(middle.X, middle.Y))
	}
	if err != nil {
		return fmt.Errorf("click %s %q: %w", selector, text, err)
	}
	// The question fails while the click's own navigation replaces the document.
	if miss, err := Call[bool](ctx, p, missed); err == nil && miss {
		return fmt.Errorf("click %s %q: it is covered, or has moved", selector, text)
	}
	return ctx.Err()
}

// Press sends keys to whatever has the focus.
func (p *Page) Press(ctx context.Context, keys string) error {
	return p.do(ctx, chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			down, up := events[0], events[len(events)-1]
			// As an event of its own, the character would be typed even if the page has taken the key for itself.
			down.Text = events[1].Text
			for _, event := range []*input.DispatchKeyEventParams{down, up} {
				if _, err := cdp.Call(ctx, t, input.DispatchKeyEvent, *event); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

// Fill types text over what a field holds. In a select, typing chooses the option that starts so.
func (p *Page) Fill(ctx context.Context, selector, text string) error {
	const focus = `selector => {
		const [field] = (` + visible + `)(selector);
		if (!field) throw new Error('there is none');
		field.focus();
		field.select?.();
		return true;
	}`
	if _, err := Call[bool](ctx, p, focus, selector); err != nil {
		return fmt.Errorf("fill %s: %w", selector, err)
	}
	if text == "" {
		text = kb.Backspace
	}
	return p.Press(ctx, text)
}
