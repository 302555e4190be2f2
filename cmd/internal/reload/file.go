// Package reload follows an operator's file while the daemon runs, and keeps its last good value.
package reload

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

// pollInterval is the time between reads. Reading by path, unlike a notification for an inode,
// sees a ConfigMap's swap of symbolic links and works on any file system.
const pollInterval = time.Second

// Parser makes a value of a file's documents, of which there is at least one.
// last is the value in use, and zero at the start.
type Parser[T any] func(documents []document.Document, last T) (T, error)

// File is a file, or a folder of them, and the value of its last good content.
type File[T any] struct {
	path  string
	parse Parser[T]
	value atomic.Pointer[T]

	// good is the content that the value was made of, and seen that of the last read.
	good, seen content
	// failure is the error that was logged last, or empty while the file is good.
	failure string
}

// Open reads a file for the first time. Without a path, the value is zero and stays so.
func Open[T any](path string, parse Parser[T]) (*File[T], error) {
	f := &File[T]{path: path, parse: parse}
	f.value.Store(new(T))
	if path == "" {
		return f, nil
	}
	f.seen = read(path)
	if err := f.take(f.seen); err != nil {
		return nil, err
	}
	return f, nil
}

// Current returns the last good value.
func (f *File[T]) Current() T { return *f.value.Load() }

// Watch calls changed with each new good value, until the context ends. It may be called once.
// The gauge of the file's path is 1 while the file cannot be used.
func (f *File[T]) Watch(ctx context.Context, log logrus.FieldLogger, failing *prometheus.GaugeVec, changed func(T)) {
	if f.path == "" || f.good.streamed {
		return
	}
	log = log.WithField("file", f.path)
	gauge := failing.WithLabelValues(f.path)
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			f.poll(log, gauge, changed)
		}
	}
}

// poll acts on a content only when two reads in a row agree. Half of a file may be valid,
// and an entry that is cut off before its namespaces would be open to all.
//
// A content that failed is tried on every poll, as the cause may be a credential that is mounted later.
func (f *File[T]) poll(log logrus.FieldLogger, failing prometheus.Gauge, changed func(T)) {
	now := read(f.path)
	settled := now.equal(f.seen)
	f.seen = now
	isNew := !now.equal(f.good)
	if !settled || !isNew && f.failure == "" {
		return
	}
	if isNew {
		if err := f.take(now); err != nil {
			failing.Set(1)
			if f.failure != err.Error() {
				f.failure = err.Error()
				log.WithError(err).Error("Cannot reload the file; its last good content stays in use")
			}
			return
		}
		changed(f.Current())
	}
	f.failure = ""
	failing.Set(0)
	log.Info("Reloaded the file")
}

// take makes a content's value the current one, if it is good.
func (f *File[T]) take(c content) error {
	documents, err := c.documents(f.path)
	if err != nil {
		return err
	}
	value, err := f.parse(documents, f.Current())
	if err != nil {
		return err
	}
	f.good = c
	f.value.Store(&value)
	return nil
}
