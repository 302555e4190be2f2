package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"sync"
	"time"
)

// callPause keeps the client to some forty calls a second.
const callPause = 15 * time.Millisecond

// call asks a URL again and again, each time by its name and on a new connection.
// It serves how often each version has answered, and each error has come.
func call(ctx context.Context, url string) error {
	var mutex sync.Mutex
	counts := map[string]int{}
	go func() {
		for ; ; time.Sleep(callPause) {
			answer, err := versionAt(ctx, url)
			if err != nil {
				answer = err.Error()
			}
			mutex.Lock()
			counts[answer]++
			mutex.Unlock()
		}
	}()
	return http.ListenAndServe(":"+port, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if err := json.NewEncoder(w).Encode(counts); err != nil {
			log.Print(err)
		}
	}))
}
