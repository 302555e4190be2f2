package dashboard

import (
	"html/template"
	"net/url"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"percent":  percent,
	"relative": func(at time.Time) string { return relative(at, time.Now()) },
	"exact":    func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
	"sentence": sentence,
	"appPath":  appPath,
	"podState": podState,
}).ParseFS(files, "templates/*.html"))

// page is what every view's template gets. Body is of the type that the named template takes.
type page struct {
	*Config
	Body any
}

func (d *Dashboard) render(name, title string, body any) frame {
	var html strings.Builder
	if err := templates.ExecuteTemplate(&html, name, page{&d.Config, body}); err != nil {
		return frame{Lost: "this view cannot be shown: " + err.Error()}
	}
	return frame{Title: title + " · Stackshift", HTML: html.String()}
}

func appPath(namespace, name string) string {
	return "/" + url.PathEscape(namespace) + "/" + url.PathEscape(name)
}

func percent(weight v1.Weight) string { return traffic.FromPercent(weight).String() + "%" }

func relative(at, now time.Time) string {
	if at.After(now) {
		return "in " + duration.ShortHumanDuration(at.Sub(now))
	}
	return duration.ShortHumanDuration(now.Sub(at)) + " ago"
}

// moment matches a time as the view model writes it.
var moment = regexp.MustCompile(`\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\b`)

// sentence puts a message's times into the user's zone, and gives it a capital if its first word is no name.
func sentence(text string) string {
	text = moment.ReplaceAllStringFunc(text, func(written string) string {
		at, err := time.Parse(time.RFC3339, written)
		if err != nil {
			return written
		}
		return at.Local().Format("15:04:05 on 2 Jan")
	})
	for _, start := range [...]string{"waiting ", "the ", "no ", "it ", "a ", "you ", "cannot "} {
		if strings.HasPrefix(text, start) {
			return strings.ToUpper(text[:1]) + text[1:]
		}
	}
	return text
}

func podState(trouble model.Trouble) string {
	return map[model.Trouble]string{
		model.NoTrouble: "Ready", model.PodStarting: "Starting", model.PodSlow: "Slow",
		model.PodRemoved: "Removed", model.PodBlocked: "Blocked", model.PodFailed: "Failed",
	}[trouble]
}
