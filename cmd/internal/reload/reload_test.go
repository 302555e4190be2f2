package reload

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"github.com/stackshift-io/stackshift/controller/outbound"
)

type server struct {
	Name       string   `json:"name"`
	Namespaces []string `json:"namespaces"`
	TokenFile  string   `json:"tokenFile"`
}

func newServer(config server, folder string) (*server, []outbound.FieldError) {
	var found outbound.Problems
	found.CheckName(config.Name)
	found.CheckNamespaces(config.Namespaces)
	outbound.InFolder(folder, &config.TokenFile)
	_, problem := outbound.ReadLine("tokenFile", config.TokenFile)
	found.Note(problem)
	return &config, found
}

var servers = List[server, *server]{Key: "servers", New: newServer}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// watched is a file that is followed on the simulated clock of synctest.
type watched struct {
	*File[Entries[*server]]
	t        *testing.T
	registry *prometheus.Registry
	logged   *logtest.Hook
	changes  chan Entries[*server]
}

func watch(t *testing.T, path string) *watched {
	t.Helper()
	file, err := Open(path, servers.Parse)
	must(t, err)
	log, logged := logtest.NewNullLogger()
	w := &watched{file, t, prometheus.NewRegistry(), logged, make(chan Entries[*server], 100)}
	failing := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "failing"}, []string{"file"})
	w.registry.MustRegister(failing)
	go file.Watch(t.Context(), log, failing, func(now Entries[*server]) { w.changes <- now })
	return w
}

func polls(n int) {
	time.Sleep(time.Duration(n) * pollInterval)
	synctest.Wait()
}

// expect lets several polls pass, and compares the state and what has happened since the last call.
func (w *watched) expect(names string, changes int, failure string) {
	w.t.Helper()
	polls(5)
	have := strings.Join(slices.Sorted(maps.Keys(w.Current().ByName)), " ")
	if have != names || len(w.changes) != changes {
		w.t.Errorf("has %q after %d changes, want %q after %d", have, len(w.changes), names, changes)
	}
	for len(w.changes) > 0 {
		if told := <-w.changes; !maps.Equal(told.ByName, w.Current().ByName) {
			w.t.Errorf("told of %v, but has %v", told, w.Current())
		}
	}
	var failures []string
	for _, entry := range w.logged.AllEntries() {
		if entry.Level == logrus.ErrorLevel {
			failures = append(failures, fmt.Sprint(entry.Data[logrus.ErrorKey]))
		}
	}
	w.logged.Reset()
	want := min(len(failure), 1)
	if len(failures) != want || !strings.Contains(strings.Join(failures, ""), failure) {
		w.t.Errorf("logged %q, want %q", failures, failure)
	}
	families, err := w.registry.Gather()
	must(w.t, err)
	gauge := families[0].GetMetric()[0]
	if gauge.GetGauge().GetValue() != float64(want) || gauge.GetLabel()[0].GetValue() != w.path {
		w.t.Errorf("the gauge is %v, want %d", gauge, want)
	}
}

func TestABrokenEditKeepsTheLastGoodValue(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "is empty",
		"servers: [{name: a}, {na":             "file.yaml:1",
		"server: []":                           `did you mean "servers"?`,
		"servers: [{name: b}, {name: b}]":      `servers[1].name: "b" is also the name of servers[0]`,
		"servers: [null]":                      `servers[0].name: "" is no name`,
		"servers:\n- name: a\n  namespaces:":   ":3: servers[0].namespaces: is empty",
		"servers: [{name: a, tokenFile: tok}]": "servers[0].tokenFile: cannot be read",
	} {
		synctest.Test(t, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "file.yaml")
			write(t, path, text)
			if _, err := Open(path, servers.Parse); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("at the start %q gives %v, want %s", text, err, want)
			}
			write(t, path, "servers: [{name: a}]")
			w := watch(t, path)
			w.expect("a", 0, "")
			write(t, path, text)
			w.expect("a", 0, want)
			write(t, path, "servers: [{name: a}]")
			w.expect("a", 0, "")
			must(t, os.Remove(path))
			w.expect("a", 0, "no such file")
			write(t, path, "servers: []")
			w.expect("", 1, "")
		})
	}
}

func TestHalfOfAFileIsNotTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const whole = "servers:\n- name: a\n  namespaces: [shop]\n"
		path := filepath.Join(t.TempDir(), "file")
		write(t, path, whole)
		w := watch(t, path)
		for length := range len(whole) + 1 {
			write(t, path, whole[:length])
			polls(1)
		}
		w.expect("a", 0, "")
	})
}

func TestACredentialMayComeAfterItsEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		write(t, folder+"/a.yaml", "servers: [{name: a}]")
		w := watch(t, folder)
		write(t, folder+"/b.yaml", "servers: [{name: b, tokenFile: token}]")
		w.expect("a", 0, "no such file")
		write(t, folder+"/token", "secret")
		w.expect("a b", 1, "")
	})
}

func TestAConfigMapsSwapKeepsTheUnchangedEntries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		publish := func(version, text string) {
			write(t, filepath.Join(folder, version, "file.yaml"), text)
			must(t, os.Symlink(version, folder+"/..data_tmp"))
			must(t, os.Rename(folder+"/..data_tmp", folder+"/..data"))
		}
		publish("..1", "servers: [{name: a, namespaces: [shop]}, {name: b}, {name: c}]")
		must(t, os.Symlink("..data/file.yaml", folder+"/file.yaml"))
		w := watch(t, folder+"/file.yaml")
		before := w.Current().ByName

		publish("..2", "servers:\n- {name: b, namespaces: [shop]}\n- {namespaces: [shop], name: a} # moved")
		w.expect("a b", 1, "")
		if after := w.Current().ByName; after["a"] != before["a"] || after["b"] == before["b"] || len(before) != 3 {
			t.Errorf("%v became %v: want only b to be made again", before, after)
		}
	})
}

func TestNothingAndAPipeAreNotWatched(t *testing.T) {
	out, in, err := os.Pipe()
	must(t, err)
	defer out.Close()
	_, err = in.WriteString("servers: [{name: a}]")
	must(t, err)
	must(t, in.Close())
	for path, want := range map[string]int{"": 0, fmt.Sprint("/dev/fd/", out.Fd()): 1} {
		file, err := Open(path, servers.Parse)
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		file.Watch(ctx, nil, nil, nil)
		if ctx.Err() != nil || len(file.Current().ByName) != want {
			t.Errorf("%q was watched, or has %v", path, file.Current())
		}
		cancel()
	}
}

func BenchmarkPollAtRest(b *testing.B) {
	path := filepath.Join(b.TempDir(), "file")
	text := []byte("servers:\n")
	for i := range 100 {
		text = fmt.Appendf(text, "- {name: server-%d, namespaces: [shop, shop-staging, checkout, checkout-staging]}\n", i)
	}
	write(b, path, string(text))
	file, err := Open(path, servers.Parse)
	must(b, err)
	for b.Loop() {
		file.poll(nil, nil, nil)
	}
}
