package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
)

func TestOnlyTheBadVersionMayFailRequests(t *testing.T) {
	// Its pods got 100 requests, and served 80.
	check := func(failures map[string]int) error {
		return checkFailures(load.Counts{Served: map[string]int{"v2": 900, badVersion: 80}, Failures: failures}, 100)
	}
	assert.NoError(t, check(map[string]int{"status 500": 20}))
	assert.Error(t, check(map[string]int{"status 500": 21}), "another version, or the router, answered 500")
	assert.Error(t, check(map[string]int{"status 500": 20, "status 404": 1}), "a request had no route")
	assert.Error(t, check(map[string]int{"status 500": 19, "status 502": 1}), "a pod ended during a request")
}
