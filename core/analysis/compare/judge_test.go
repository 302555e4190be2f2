package compare

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const running, failed, successful = v1.VerdictRunning, v1.VerdictFailed, v1.VerdictSuccessful

// reading is the baseline's requests and errors, then the candidate's.
type reading [4]int64

func (r reading) tallies() v1.Tallies {
	return v1.Tallies{
		Baseline:  v1.Tally{Requests: r[0], Errors: r[1]},
		Candidate: v1.Tally{Requests: r[2], Errors: r[3]},
	}
}

func settings(t *testing.T, spec v1.Compare) Settings {
	t.Helper()
	s, err := SettingsOf(&spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func defaults(t *testing.T) Settings {
	t.Helper()
	return settings(t, v1.Compare{})
}

func (s Settings) after(readings ...reading) (state *v1.Comparison) {
	for _, r := range readings {
		state = s.Observe(state, r.tallies())
	}
	return state
}

func TestBadSettings(t *testing.T) {
	for want, spec := range map[string]v1.Compare{
		"margin is 0: set it to a number from 0.01 to 10, or leave it out for 0.5": {
			Margin: new(0.0),
		},
		"margin is +Inf: set it to a number from 0.01 to 10, or leave it out for 0.5": {
			Margin: new(math.Inf(1)),
		},
		"alpha is 5: set it to a number from 0.000001 to 0.25, or leave it out for 0.05": {
			Alpha: new(5.0),
		},
		"alpha is NaN: set it to a number from 0.000001 to 0.25, or leave it out for 0.05": {
			Alpha: new(math.NaN()),
		},
		"negligibleRate is -1: set it to a number from 0 to 0.5, or leave it out for 0.0001": {
			NegligibleRate: new(-1.0),
		},
		"negligibleRate is 0.6: set it to a number from 0 to 0.5, or leave it out for 0.0001": {
			NegligibleRate: new(0.6),
		},
	} {
		if _, err := SettingsOf(&spec); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		spec     v1.Compare
		readings []reading
		want     v1.Verdict
		seen     reading
	}{
		"the past does not count": {
			readings: []reading{{1e6, 0, 1e6, 5e5}}, want: running,
		},
		"broken": {
			readings: []reading{{}, {380, 0, 20, 4}}, want: failed, seen: reading{380, 0, 20, 4},
		},
		"one error proves nothing": {
			readings: []reading{{}, {95, 0, 5, 1}}, want: running, seen: reading{95, 0, 5, 1},
		},
		"a smaller alpha asks more": {
			spec:     v1.Compare{Alpha: new(1e-6)},
			readings: []reading{{}, {380, 0, 20, 4}}, want: running, seen: reading{380, 0, 20, 4},
		},
		"equal": {
			readings: []reading{{}, {3e4, 300, 3e4, 300}}, want: successful, seen: reading{3e4, 300, 3e4, 300},
		},
		"a smaller margin asks more": {
			spec:     v1.Compare{Margin: new(0.1)},
			readings: []reading{{}, {3e4, 300, 3e4, 300}}, want: running, seen: reading{3e4, 300, 3e4, 300},
		},
		"no errors": {
			readings: []reading{{}, {5e4, 0, 5e4, 0}}, want: successful, seen: reading{5e4, 0, 5e4, 0},
		},
		"no errors, negligible is off": {
			spec:     v1.Compare{NegligibleRate: new(0.0)},
			readings: []reading{{}, {1e9, 0, 1e9, 0}}, want: running, seen: reading{1e9, 0, 1e9, 0},
		},
		"worse, but within the margin": {
			readings: []reading{{}, {1e6, 1e4, 1e6, 12e3}}, want: failed, seen: reading{1e6, 1e4, 1e6, 12e3},
		},
		"worse, but negligible": {
			readings: []reading{{}, {1e7, 0, 1e7, 20}}, want: failed, seen: reading{1e7, 0, 1e7, 20},
		},
		"idle candidate": {
			readings: []reading{{}, {1e6, 1e4, 0, 0}}, want: running, seen: reading{1e6, 1e4, 0, 0},
		},
		"idle baseline": {
			readings: []reading{{}, {0, 0, 1e6, 1e4}}, want: running, seen: reading{0, 0, 1e6, 1e4},
		},
		"idle baseline, no errors": {
			readings: []reading{{}, {0, 0, 5e4, 0}}, want: successful, seen: reading{0, 0, 5e4, 0},
		},
		"an outage of both while the candidate has most traffic": {
			readings: []reading{{}, {9000, 9, 1000, 1}, {9100, 59, 1900, 451}},
			want:     successful, seen: reading{9100, 59, 1900, 451},
			spec: v1.Compare{Margin: new(2.0)},
		},
		"turns bad long after it passed": {
			readings: []reading{{}, {1e7, 1e5, 1e7, 1e5}, {1e7 + 300, 1e5 + 3, 1e7 + 300, 1e5 + 60}},
			want:     failed, seen: reading{1e7 + 300, 1e5 + 3, 1e7 + 300, 1e5 + 60},
		},
		"counts on after a reset": {
			readings: []reading{{900, 9, 900, 9}, {950, 9, 10, 0}, {1000, 9, 20, 0}, {1380, 9, 40, 4}},
			want:     failed, seen: reading{380, 0, 20, 4},
		},
		"only the errors fell": {readings: []reading{{0, 0, 1e4, 100}, {1e5, 900, 11e4, 99}}, want: running},
		"a pod misses a scrape and returns with its past": {
			readings: []reading{{1e4, 0, 2e4, 500}, {11e3, 0, 1e4, 0}, {12e3, 0, 22e3, 500}}, want: running,
		},
		"more errors than requests pass nobody": {readings: []reading{{}, {100, 500, 100, 20}}, want: running},
		"nor do they fail anybody":              {readings: []reading{{}, {100, 0, 100, 500}}, want: running},
		"but they count against a pass": {
			readings: []reading{{}, {100, 0, 100, 101}, {30100, 300, 30100, 401}},
			want:     running, seen: reading{3e4, 300, 3e4, 300},
		},
		"all requests fail, out of step": {
			readings: []reading{{}, {100, 1, 100, 102}, {200, 2, 200, 201}},
			want:     failed, seen: reading{100, 1, 100, 99},
		},
		"negative counters": {readings: []reading{{0, 0, -1e6, 0}, {}}, want: running},
		"huge counters":     {readings: []reading{{}, {0, 0, math.MaxInt64, 0}}, want: running},
	} {
		t.Run(name, func(t *testing.T) {
			s := settings(t, test.spec)
			state := s.after(test.readings...)
			if got := s.Verdict(state); got != test.want || state.Seen != test.seen.tallies() {
				t.Errorf("got %s after %v, want %s after %v", got, state.Seen, test.want, test.seen)
			}
		})
	}
}

func TestDamagedStateStartsAfresh(t *testing.T) {
	s := defaults(t)
	next := reading{4e4, 400, 4e4, 400}
	for name, damage := range map[string]func(*v1.Comparison){
		"empty":                     func(c *v1.Comparison) { *c = v1.Comparison{} },
		"too short":                 func(c *v1.Comparison) { c.Worse = c.Worse[1:] },
		"too long":                  func(c *v1.Comparison) { c.WithinMargin = append(c.WithinMargin, 0) },
		"NaN":                       func(c *v1.Comparison) { c.Worse[0] = math.NaN() },
		"infinite":                  func(c *v1.Comparison) { c.Worse[0] = math.Inf(-1) },
		"too much for the requests": func(c *v1.Comparison) { c.Negligible[0] = 10 },
		"too much for the errors":   func(c *v1.Comparison) { c.Seen.Baseline.Errors = 1 },
		"more errors than requests": func(c *v1.Comparison) { c.Seen.Baseline.Requests = 1 },
		"about to overflow":         func(c *v1.Comparison) { c.Seen.Baseline.Requests = math.MaxInt64 },
		"negative reading":          func(c *v1.Comparison) { c.Last.Candidate.Requests = -1e9 },
	} {
		t.Run(name, func(t *testing.T) {
			state := s.after(reading{}, reading{3e4, 300, 3e4, 300})
			damage(state)
			got := s.Verdict(state)
			text := s.Describe(state)
			if got != running || !strings.Contains(text, "damaged") {
				t.Errorf("got %s: %s", got, text)
			}
			if diff := cmp.Diff(s.after(next), s.Observe(state, next.tallies())); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// A controller of a later version goes on from a stored state, so the bets, their order and their weights must stay.
func TestStoredFormat(t *testing.T) {
	s := defaults(t)
	for name, test := range map[string]struct {
		claim claim
		want  [][2]float64
	}{
		"worse": {s.worse, [][2]float64{{1.25, 0.15}, {1.5, 0.15}, {2, 0.25}, {4, 0.15}, {16, 0.15}, {128, 0.15}}},

		"withinMargin": {s.withinMargin, [][2]float64{{1.224744871, 0.15}, {1, 0.6}, {0.5, 0.15}, {0.1, 0.1}}},
		"negligible":   {s.negligible, [][2]float64{{0.00005, 0.2}, {0.00002, 0.2}, {0.000001, 0.6}}},
	} {
		var got [][2]float64
		for _, b := range test.claim.bets {
			got = append(got, [2]float64{b.on, b.weight})
		}
		if diff := cmp.Diff(test.want, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}

	const stored = `{
		"seen": {"baseline": {"requests": 9000, "errors": 9}, "candidate": {"requests": 1000, "errors": 2}},
		"last": {"baseline": {"requests": 9500, "errors": 10}, "candidate": {"requests": 1000, "errors": 2}},
		"worse": [0.078512, 0.177213, 0.240345, -0.206521, -3.933574, -4.614220],
		"withinMargin": [-0.113256, -0.274238, -1.096307, -3.841991],
		"negligible": [-1.336391, -3.139031, -9.111533]}`
	var want v1.Comparison
	if err := json.Unmarshal([]byte(stored), &want); err != nil {
		t.Fatal(err)
	}
	got := s.after(reading{500, 1, 0, 0}, reading{9500, 10, 1000, 2})
	if diff := cmp.Diff(&want, got, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
		t.Error(diff)
	}
}
