package churn

import (
	"errors"
	"fmt"
	"slices"
)

// Sample is the controller's size at the end of a round. The heap is what a collection leaves.
type Sample struct{ HeapKiB, Goroutines, Series int }

func (s Sample) String() string {
	return fmt.Sprintf("%d KiB of heap, %d goroutines, %d series", s.HeapKiB, s.Goroutines, s.Series)
}

// Samples has one sample for each round. Its first third is left out of the verdict, as bounded caches fill then.
type Samples []Sample

const (
	leastSamples = 3
	// The slack is for buffers, and for connections that happen to be open.
	heapSlackKiB, goroutineSlack = 256, 2
)

// Middle returns the medians of the middle third.
func (s Samples) Middle() Sample { return s[len(s)/3 : 2*len(s)/3].median() }

// End returns the medians of the last third.
func (s Samples) End() Sample { return s[2*len(s)/3:].median() }

func (s Samples) median() Sample {
	var heap, goroutines, series []int
	for _, sample := range s {
		heap = append(heap, sample.HeapKiB)
		goroutines = append(goroutines, sample.Goroutines)
		series = append(series, sample.Series)
	}
	of := func(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }
	return Sample{of(heap), of(goroutines), of(series)}
}

// Growth names each measure that has not ended flat.
func (s Samples) Growth() error {
	var grown []error
	check := func(name string, middle, end, slack int) {
		if end > middle+slack {
			grown = append(grown, fmt.Errorf("%s grew from %d to %d, and may grow by %d", name, middle, end, slack))
		}
	}
	middle, end := s.Middle(), s.End()
	check("the heap in KiB", middle.HeapKiB, end.HeapKiB, heapSlackKiB)
	check("the number of goroutines", middle.Goroutines, end.Goroutines, goroutineSlack)
	check("the number of series", middle.Series, end.Series, 0)
	return errors.Join(grown...)
}
