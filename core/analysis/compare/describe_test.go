package compare

import (
	"os"
	"strings"
	"testing"
)

func TestDescribe(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/compare.md")
	if err != nil {
		t.Fatal(err)
	}
	s := defaults(t)
	for _, test := range []struct {
		readings []reading
		inManual bool
		want     string
	}{
		{
			nil, false,
			"The candidate has no requests counted and the baseline has no requests counted: " +
				"there is nothing to judge yet.",
		},
		{
			[]reading{{}, {0, 0, 1, 1}}, false,
			"The candidate failed 1 of 1 request (100%) and the baseline has no requests counted: " +
				"it is too early to tell.",
		},
		{
			[]reading{{}, {5, 100, 0, 0}}, false,
			"The candidate has no requests counted and the baseline has no requests counted: " +
				"the counters show more errors than requests, so check the queries.",
		},
		{
			[]reading{{}, {380, 0, 20, 4}}, true,
			"The candidate failed 4 of 20 requests (20%) and the baseline failed 0 of 380 requests (0%): " +
				"the candidate has failed more often than chance explains.",
		},
		{
			[]reading{{}, {3e4, 300, 3e4, 310}}, true,
			"The candidate failed 310 of 30,000 requests (1.03%) and the baseline failed 300 of 30,000 requests (1%): " +
				"the candidate's error rate was shown to be at most 1.5 times the baseline's.",
		},
		{
			[]reading{{}, {1e6, 1, 5e4, 0}}, false,
			"The candidate failed 0 of 50,000 requests (0%) and the baseline failed 1 of 1,000,000 requests (0.0001%): " +
				"the candidate's error rate was shown to be below 0.01%.",
		},
		{
			[]reading{{}, {2000, 20, 2000, 20}}, true,
			"The candidate failed 20 of 2,000 requests (1%) and the baseline failed 20 of 2,000 requests (1%): " +
				"it is too early to tell, " +
				"and at these rates a verdict takes roughly 8,000 more requests to the candidate.",
		},
	} {
		if got := s.Describe(s.after(test.readings...)); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
		if test.inManual && !strings.Contains(string(page), test.want) {
			t.Errorf("docs/reference/compare.md lacks its example: %s", test.want)
		}
	}
}

func TestTheEstimateOfRequestsHolds(t *testing.T) {
	s := defaults(t)
	seen := reading{2000, 20, 2000, 20}
	early := s.after(reading{}, seen, reading{8000, 80, 8000, 80})
	late := s.after(reading{}, seen, reading{11000, 110, 11000, 110})
	if s.Verdict(early) != running || s.Verdict(late) != successful {
		t.Errorf("%s But after 6,000 it is %s, and after 9,000 %s.",
			s.Describe(s.after(reading{}, seen)), s.Verdict(early), s.Verdict(late))
	}
}
