package browser_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/browser"
)

const patience = 90 * time.Second

func serve(t *testing.T, html string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html>"+html)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestBrowser(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	defer cancel()
	chromium, err := browser.Start(ctx, binaries.Chromium.Need(t))
	require.NoError(t, err)
	defer chromium.Close()
	open := func(t *testing.T, html string) *browser.Page {
		page, err := chromium.Open(ctx, serve(t, html))
		require.NoError(t, err)
		t.Cleanup(page.Close)
		require.NoError(t, page.Visit(ctx, "/"))
		return page
	}

	t.Run("notices every kind of problem", func(t *testing.T) {
		other := serve(t, "")
		page := open(t, `<script>throw new Error("thrown")</script>
			<script>Promise.reject(new Error("rejected")); console.error("logged")</script>
			<meta http-equiv="Content-Security-Policy" content="script-src 'none'">
			<script>document.title = "forbidden"</script><img src="`+other+`/picture">`)
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			problems := strings.Join(page.Problems(), "\n")
			for _, want := range []string{"thrown", "rejected", "logged", "Content Security Policy", other + "/picture"} {
				assert.Contains(t, problems, want)
			}
		}, patience, 20*time.Millisecond)
	})

	t.Run("clicks only what a user could", func(t *testing.T) {
		page := open(t, `<body onclick="out.append(event.target.innerText)"><p id="out"></p>
			<button disabled>Disabled</button><button hidden>Hidden</button><button>Open</button>
			<div style="position: relative"><button>Covered</button><p style="position: absolute; inset: 0; margin: 0">Cover`)
		for text, want := range map[string]string{"Disabled": "disabled", "Hidden": "none", "Covered": "covered"} {
			require.ErrorContains(t, page.Click(ctx, "button", text), want)
		}
		require.NoError(t, page.Click(ctx, "button", "Open"))
		clicked, err := page.Texts(ctx, "#out")
		require.NoError(t, err)
		assert.Equal(t, []string{"Open"}, clicked)
		assert.Empty(t, page.Problems())
	})

	t.Run("measures overflow and counts loads", func(t *testing.T) {
		page := open(t, `<body style="margin: 0; width: 400px; height: 10px">`)
		require.NoError(t, page.Reload(ctx))
		assert.Equal(t, 2, page.Loads())
		require.NoError(t, page.Show(ctx, browser.Display{Width: 380, Height: 600, Scheme: browser.Dark}))
		overflow, err := page.Overflow(ctx)
		require.NoError(t, err)
		assert.Equal(t, 20, overflow)
	})
}
