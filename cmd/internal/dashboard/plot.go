package dashboard

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The area of a plot, in the units of the viewBox in analysis.html.
const plotLeft, plotRight, plotTop, plotBottom = 56.0, 464.0, 12.0, 124.0

// run is a StackExperiment, with a plot for each metric.
type run struct {
	view.RunSummary
	Plots []plot
}

func newRun(summary view.RunSummary) run {
	r := run{RunSummary: summary}
	for _, metric := range summary.Metrics {
		r.Plots = append(r.Plots, newPlot(metric))
	}
	return r
}

// plot is a metric's measurements over time.
type plot struct {
	view.MetricSummary
	Points []point
	// Lines has the points of one polyline for each value of a result.
	Lines []string
	// Ticks is empty if no measurement has a number. Limits is the numbers that the conditions compare with.
	Ticks, Limits []level
	First, Last   time.Time
}

// point is a value of a measurement. A measurement without one stands on the axis.
type point struct {
	v1.Measurement
	X, Y float64
}

type level struct {
	Y     float64
	Label string
}

func newPlot(metric view.MetricSummary) plot {
	p := plot{MetricSummary: metric}
	if len(metric.Measurements) == 0 {
		return p
	}
	p.First, p.Last = metric.Measurements[0].At.Time, metric.Measurements[len(metric.Measurements)-1].At.Time
	var values []float64
	for _, m := range metric.Measurements {
		values = append(values, numbersOf(m.Value)...)
	}
	limits := limitsOf(&metric)
	axis := axisFor(values, limits)
	if values != nil {
		p.Ticks, p.Limits = axis.levels(axis.low, axis.low/2+axis.high/2, axis.high), axis.levels(limits...)
	}
	for _, m := range metric.Measurements {
		x, numbers := p.x(m.At.Time), numbersOf(m.Value)
		if numbers == nil {
			p.Points = append(p.Points, point{m, x, plotBottom})
		}
		for series, number := range numbers {
			if series == len(p.Lines) {
				p.Lines = append(p.Lines, "")
			}
			p.Lines[series] += fmt.Sprintf("%g,%g ", x, axis.y(number))
			p.Points = append(p.Points, point{m, x, axis.y(number)})
		}
	}
	return p
}

func (p *plot) x(at time.Time) float64 {
	const margin = 12
	share := 0.5
	if p.Last.After(p.First) {
		share = min(max(float64(at.Sub(p.First))/float64(p.Last.Sub(p.First)), 0), 1)
	}
	return math.Round(plotLeft + margin + share*(plotRight-plotLeft-2*margin))
}

// numbersOf reads the stored value of a measurement. A boolean is 0 or 1, and what is not finite is left out.
func numbersOf(value string) (numbers []float64) {
	value = strings.NewReplacer("true", "1", "false", "0").Replace(value)
	for text := range strings.SplitSeq(value, ", ") {
		if number, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(number) < math.MaxFloat64/100 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// comparison matches a condition that does nothing but compare the result with a number or an argument.
var comparison = regexp.MustCompile(`^\s*result\s*[<>]=?\s*(?:double\(args\.(\w+)\)|([-+.\deE]+))\s*$`)

func limitsOf(metric *view.MetricSummary) (limits []float64) {
	for _, condition := range [...]string{metric.SuccessCondition, metric.FailureCondition} {
		if match := comparison.FindStringSubmatch(condition); match != nil {
			limits = append(limits, numbersOf(metric.Args[match[1]]+match[2])...)
		}
	}
	return slices.Compact(limits)
}

// tiniest is the least number whose power of ten is safe to compute with.
const tiniest = 1e-300

// axis is the range of a plot. It includes 0, so that noise does not look like a trend, unless that would hide on
// which side of its limit a value is, as with a success rate of 0.996 against 0.99.
type axis struct{ low, high float64 }

func axisFor(values, limits []float64) axis {
	all := slices.Concat(values, limits)
	if limits != nil {
		// A span that the labels could not tell apart is not worth a closer look.
		low, high := slices.Min(all), slices.Max(all)
		if span := high - low; span < high/10 && span > max(high/1e6, tiniest) {
			unit := math.Pow(10, math.Floor(math.Log10(span)))
			return axis{low: math.Floor(low/unit) * unit, high: math.Ceil(high/unit) * unit}
		}
	}
	all = append(all, 0)
	a := axis{low: -roundUp(-slices.Min(all)), high: roundUp(slices.Max(all))}
	if a.low == a.high {
		a.high = 1
	}
	return a
}

// roundUp returns a round number that is no less than a positive one.
func roundUp(value float64) float64 {
	if value <= 0 {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(max(value, tiniest))))
	for _, factor := range [...]float64{1, 2, 3, 4, 6, 8} {
		if factor*unit >= value {
			return factor * unit
		}
	}
	return 10 * unit
}

func (a axis) y(value float64) float64 {
	return math.Round(plotBottom - (value-a.low)/(a.high-a.low)*(plotBottom-plotTop))
}

func (a axis) levels(values ...float64) (levels []level) {
	for _, value := range values {
		// Adding 0 turns -0 into 0.
		levels = append(levels, level{Y: a.y(value), Label: strconv.FormatFloat(value+0, 'g', 6, 64)})
	}
	return levels
}
