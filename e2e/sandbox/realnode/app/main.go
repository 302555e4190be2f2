// Command app is the application that scenarios run on the real node.
//
// With no argument it serves on port 8080:
//
//	/        its version, which is $VERSION or else its pod's name
//	/ready   the same, for a readiness probe
//	/leader  the same, if $LWS_LEADER_ADDRESS answers with that version too
//	/unready makes it fail every later request, the probe's included
//	/crash   makes it exit with code 1, and again at each restart in the same pod
//
// With the argument URL it is a client, which calls that without end and serves the counts of the answers as JSON.
// It also answers calls of gRPC's health service there, with its version in a header.
//
// With the arguments URL and VERSION it is a Job, which succeeds if that version answers at the URL.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	port = "8080"
	// versionHeader is the one that simulated pods set, and that package load counts.
	versionHeader = "X-Stack-Version"
	// warmUp is how long every request fails after the start, so that traffic before readiness is noticed.
	warmUp = time.Second
	// latency keeps some requests in flight at any time.
	latency = 10 * time.Millisecond
	// crashMark is on the one file system that a pod's containers keep across restarts without a volume.
	crashMark = "/dev/shm/crashed"
)

func main() {
	var err error
	switch args := os.Args[1:]; len(args) {
	case 0:
		err = serve(cmp.Or(os.Getenv("VERSION"), os.Getenv("HOSTNAME")))
	case 1:
		err = call(context.Background(), args[0])
	case 2:
		err = expect(context.Background(), args[0], args[1])
	default:
		err = errors.New("usage: app [URL [VERSION]]")
	}
	if err != nil {
		log.Fatal(err)
	}
}

// serve answers until SIGTERM. It then finishes the requests in flight and takes no other, so that
// traffic after the drain is noticed.
func serve(version string) error {
	if _, err := os.Stat(crashMark); err == nil {
		return errors.New("crashing again")
	}
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	server := &http.Server{Addr: ":" + port, Handler: breakable(handler(version, time.Now().Add(warmUp)))}
	server.Protocols = protocols()
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-terminated.Done():
	}
	if err := server.Shutdown(context.Background()); err != nil {
		return err
	}
	return os.WriteFile("/dev/termination-log", []byte("SIGTERM"), 0)
}

// breakable adds the paths that make the application fail.
func breakable(next http.Handler) http.HandlerFunc {
	var broken atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/unready":
			broken.Store(true)
		case r.URL.Path == "/crash":
			crash(w)
		case broken.Load():
			http.Error(w, "broken", http.StatusInternalServerError)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// crash answers first, so that its caller can tell a crash from a pod that it never reached.
func crash(w http.ResponseWriter) {
	if err := os.WriteFile(crashMark, nil, 0o600); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Length", "0")
	log.Fatal(errors.Join(errors.New("crashing as asked"), http.NewResponseController(w).Flush()))
}

func handler(version string, warm time.Time) http.HandlerFunc {
	leader := "http://" + net.JoinHostPort(os.Getenv("LWS_LEADER_ADDRESS"), port)
	calls := healthService()
	return func(w http.ResponseWriter, r *http.Request) {
		if time.Now().Before(warm) {
			http.Error(w, "warming up", http.StatusServiceUnavailable)
			return
		}
		if r.URL.Path == "/leader" {
			if err := expect(r.Context(), leader, version); err != nil {
				log.Print(err)
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
		}
		time.Sleep(latency)
		w.Header().Set(versionHeader, version)
		if isGRPC(r) {
			calls.ServeHTTP(w, r)
			return
		}
		fmt.Fprintln(w, version)
	}
}

// expect fails unless a version answers at a URL.
func expect(ctx context.Context, url, version string) error {
	got, err := versionAt(ctx, url)
	if err == nil && got != version {
		return fmt.Errorf("%s answers with version %q, not %q", url, got, version)
	}
	return err
}

// versionAt returns the version that answers at a URL. It resolves the name anew each time.
func versionAt(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers with status %d", url, response.StatusCode)
	}
	return response.Header.Get(versionHeader), nil
}
