package compat

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// SnapshotFile is a cluster as a release's controller left it: the time of the recording, and then one object a line.
const SnapshotFile = "cluster.jsonl"

// timeToTheSecond matches the start of a time in RFC 3339. The fraction and the zone that follow are left alone,
// as the API's types insist on their own precision.
var timeToTheSecond = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

const layoutToTheSecond = "2006-01-02T15:04:05"

// EncodeSnapshot returns the lines of SnapshotFile for objects that were read at a time.
func EncodeSnapshot(objects []*unstructured.Unstructured, at time.Time) ([]string, error) {
	lines := []string{fmt.Sprintf("%q", at.UTC().Format(time.RFC3339))}
	for _, object := range objects {
		object = object.DeepCopy()
		object.SetManagedFields(nil)
		object.SetResourceVersion("")
		data, err := object.MarshalJSON()
		if err != nil {
			return nil, err
		}
		lines = append(lines, strings.TrimSpace(string(data)))
	}
	return lines, nil
}

// DecodeSnapshot returns the objects as if they had been recorded just now. Every time in them, whether in a field,
// an annotation or a message, moves by the recording's age, so that no wait or deadline has run out since.
func DecodeSnapshot(lines []string, now time.Time) ([]*unstructured.Unstructured, error) {
	recordedAt, err := time.Parse(`"`+time.RFC3339+`"`, lines[0])
	if err != nil {
		return nil, fmt.Errorf("the time of the recording: %w", err)
	}
	age := now.Sub(recordedAt).Truncate(time.Second)
	var objects []*unstructured.Unstructured
	for i, line := range lines[1:] {
		object := new(unstructured.Unstructured)
		if err := object.UnmarshalJSON([]byte(shiftTimes(line, age))); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+2, err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func shiftTimes(text string, by time.Duration) string {
	return timeToTheSecond.ReplaceAllStringFunc(text, func(match string) string {
		at, err := time.Parse(layoutToTheSecond, match)
		if err != nil {
			return match // It only looks like a time.
		}
		return at.Add(by).Format(layoutToTheSecond)
	})
}
