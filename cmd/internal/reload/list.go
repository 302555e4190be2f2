package reload

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/controller/outbound"
)

// List describes a file with one list of named entries. C is an entry as it is written, a struct with the
// JSON fields name and namespaces. E is what is made of it.
type List[C, E any] struct {
	// Key is the name of the list.
	Key string
	// New checks an entry, and the files that it names. Relative paths count from the folder.
	New func(config C, folder string) (E, []outbound.FieldError)
}

// Entries is what the file of a List holds.
type Entries[E any] struct {
	// ByName is never changed.
	ByName map[string]E
	// written holds each entry's JSON, with its fields in order.
	written map[string]string
}

// item is an entry of a document.
type item[C any] struct {
	config        C
	name, written string
}

// Parse is a Parser. It reports all that is wrong at once, so that one edit is enough.
// An entry that is written as it was in last is not made again, and so keeps its connections and tokens.
func (l List[C, E]) Parse(documents []document.Document, last Entries[E]) (Entries[E], error) {
	entries := Entries[E]{ByName: map[string]E{}, written: map[string]string{}}
	// places tells where each name was given, for the message about one that is given twice.
	places := map[string]string{}
	var problems []error
	for _, d := range documents {
		items, err := l.decode(d)
		problems = append(problems, err)
		for i, item := range items {
			at := fmt.Sprintf("%s[%d]", l.Key, i)
			if first, taken := places[item.name]; taken && item.name != "" {
				problems = append(problems, d.Errorf(at+".name", "%q is also the name of %s: rename one", item.name, first))
			}
			places[item.name] = at + " at " + d.Position()
			entries.written[item.name] = item.written
			if last.written[item.name] == item.written {
				entries.ByName[item.name] = last.ByName[item.name]
				continue
			}
			created, faults := l.New(item.config, filepath.Dir(d.File))
			for _, fault := range faults {
				problems = append(problems, d.Errorf(at+"."+fault.Field, "%s", fault.Message))
			}
			entries.ByName[item.name] = created
		}
	}
	if err := errors.Join(problems...); err != nil {
		return Entries[E]{}, err
	}
	return entries, nil
}

// decode checks a document against a struct whose one field is the list, so that errors name lines and near misses.
func (l List[C, E]) decode(d document.Document) ([]item[C], error) {
	list := reflect.StructField{Name: "List", Type: reflect.TypeFor[[]C](), Tag: reflect.StructTag(`json:"` + l.Key + `"`)}
	if err := d.Decode(reflect.New(reflect.StructOf([]reflect.StructField{list})).Interface()); err != nil {
		return nil, err
	}
	var file map[string][]map[string]json.RawMessage
	if err := json.Unmarshal(d.JSON, &file); err != nil {
		return nil, d.Errorf(l.Key, "%v", err)
	}
	items := make([]item[C], len(file[l.Key]))
	for i, fields := range file[l.Key] {
		if err := items[i].fill(fields); err != nil {
			return nil, d.Errorf(fmt.Sprintf("%s[%d]", l.Key, i), "%v", err)
		}
	}
	return items, nil
}

// fill takes a bare "namespaces:" for an empty list, which New can refuse. As an
// absent field, commenting out the last namespace would open the entry to all.
func (it *item[C]) fill(fields map[string]json.RawMessage) error {
	if string(fields["namespaces"]) == "null" {
		fields["namespaces"] = json.RawMessage("[]")
	}
	written, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	var named struct{ Name string }
	err = errors.Join(json.Unmarshal(written, &named), json.Unmarshal(written, &it.config))
	it.name, it.written = named.Name, string(written)
	return err
}
