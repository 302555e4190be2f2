// Package dashboard is the web page of kubectl stackset dashboard.
//
// Every URL gets the same empty shell. Its script presents the token, and asks for a stream of that URL's view. The
// views are rendered here, by html/template from the view model of the command line, and the script only patches
// each one into the page. So text from the cluster is escaped in one place, and no cookie holds the token.
package dashboard

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
)

//go:embed static templates
var files embed.FS

// Config is what a dashboard shows and allows.
type Config struct {
	Client *cluster.Client
	// Namespace is that of the fleet, or empty for all.
	Namespace string
	// Context names the cluster on every page.
	Context  string
	ReadOnly bool
}

// Dashboard serves the page.
type Dashboard struct {
	Config
	token string
	fleet *cluster.Fleet
}

// New returns a dashboard with a token of its own. It follows the fleet until the context ends.
func New(ctx context.Context, config Config) *Dashboard {
	return &Dashboard{Config: config, token: rand.Text(), fleet: config.Client.FollowFleet(ctx, config.Namespace)}
}

// URL returns the address for a browser. The token is in the fragment, which a browser sends to no server.
func (d *Dashboard) URL(listener net.Listener) string {
	return "http://" + listener.Addr().String() + "/#token=" + d.token
}

// Serve answers requests until the context ends.
func (d *Dashboard) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: d.handler(), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (d *Dashboard) handler() http.Handler {
	shell := func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "static/shell.html") }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", shell)
	mux.HandleFunc("GET /apps/", shell)
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.Handle("GET /live/{$}", d.withToken(d.streamFleet))
	mux.Handle("GET /live/apps/{namespace}/{name}", d.withToken(d.streamApp))
	mux.Handle("GET /live/apps/{namespace}/{name}/{tab}", d.withToken(d.streamApp))
	mux.Handle("POST /act/{namespace}/{name}", d.withToken(d.act))
	return guard(mux)
}
