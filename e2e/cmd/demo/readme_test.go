package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	readmeOutput = regexp.MustCompile("(?s)```text\n(.*?)```")
	// chance matches what differs from run to run: times, measurements and counts of requests.
	chance = regexp.MustCompile(`(?m)^ *\d+s |error rate .*$|^\d+ requests|failed \d+`)
)

func TestDemoPrintsWhatTheReadmeShows(t *testing.T) {
	readme, err := os.ReadFile("../../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	shown := readmeOutput.FindSubmatch(readme)
	if shown == nil {
		t.Fatal("the README shows no output")
	}
	printed, err := exec.CommandContext(t.Context(), "go", "run", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	if !strings.HasSuffix(chance.ReplaceAllString(string(printed), "…"), chance.ReplaceAllString(string(shown[1]), "…")) {
		t.Errorf("the README shows\n%s\nbut the demo printed\n%s", shown[1], printed)
	}
}
