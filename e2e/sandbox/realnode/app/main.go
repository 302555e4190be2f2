// Command app is the application that scenarios run on the real node.
//
// With no argument it serves on port 8080:
//
//	/        its version, which is $VERSION
//	/ready   the same, for a readiness probe
//	/leader  the same, if $LWS_LEADER_ADDRESS answers with that version too
//
// With the arguments URL and VERSION it is a Job, which succeeds if that version answers at the URL.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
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
)

func main() {
	var err error
	switch args := os.Args[1:]; len(args) {
	case 0:
		err = serve(os.Getenv("VERSION"))
	case 2:
		err = expect(context.Background(), args[0], args[1])
	default:
		err = errors.New("usage: app [URL VERSION]")
	}
	if err != nil {
		log.Fatal(err)
	}
}

// serve answers until SIGTERM. It then finishes the requests in flight and takes no other, so that
// traffic after the drain is noticed.
func serve(version string) error {
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	server := &http.Server{Addr: ":" + port, Handler: handler(version, time.Now().Add(warmUp))}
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

func handler(version string, warm time.Time) http.HandlerFunc {
	leader := "http://" + net.JoinHostPort(os.Getenv("LWS_LEADER_ADDRESS"), port)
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
		fmt.Fprintln(w, version)
	}
}

// expect fails unless a version answers at a URL. It resolves the name anew each time.
func expect(ctx context.Context, url, version string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if got := response.Header.Get(versionHeader); got != version {
		return fmt.Errorf("%s answers with status %d and version %q, not %q", url, response.StatusCode, got, version)
	}
	return nil
}
