package router

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/zalando/skipper/eskip"
	"github.com/zalando/skipper/filters"
	"github.com/zalando/skipper/routing"
)

const (
	pollInterval = 200 * time.Millisecond
	markerPath   = "/.sandbox/revision"
)

// source paces Skipper's own Kubernetes client, and adds to each table a
// marker route that says how recent the table is.
type source struct {
	cluster  routing.DataClient
	revision func() int64
	hurry    chan struct{}
	loaded   int64
}

func (s *source) LoadAll() ([]*eskip.Route, error) {
	revision := s.nextPoll()
	routes, err := s.cluster.LoadAll()
	if err != nil {
		return nil, err
	}
	s.loaded = revision
	return append(routes, marker(revision)), nil
}

func (s *source) LoadUpdate() ([]*eskip.Route, []string, error) {
	revision := s.nextPoll()
	if revision == s.loaded {
		return nil, nil, nil // The lists would be the same.
	}
	routes, deleted, err := s.cluster.LoadUpdate()
	if err != nil {
		return nil, nil, err
	}
	s.loaded = revision
	return append(routes, marker(revision)), deleted, nil
}

// nextPoll waits until a poll is due. The revision is read before the lists,
// so they are at least that recent.
func (s *source) nextPoll() int64 {
	select {
	case <-time.After(pollInterval):
	case <-s.hurry:
	}
	return s.revision()
}

func marker(revision int64) *eskip.Route {
	return &eskip.Route{
		Id:          "sandbox_revision",
		Path:        markerPath,
		Filters:     []*eskip.Filter{{Name: filters.InlineContentName, Args: []any{strconv.FormatInt(revision, 10)}}},
		Name:        strconv.FormatInt(revision, 10),
		BackendType: eskip.ShuntBackend,
	}
}

// revisionOf returns the revision in a table's marker, or 0 before the first load.
func revisionOf(table *routing.Routing) int64 {
	route, _ := table.Route(&http.Request{URL: &url.URL{Path: markerPath}})
	if route == nil {
		return 0
	}
	revision, _ := strconv.ParseInt(route.Name, 10, 64)
	return revision
}
