package nodes

import (
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Pod annotations that direct a simulated pod. They may be changed while it runs.
const (
	// FaultAnnotation is NeverStart, Crash or NeverFinish.
	FaultAnnotation = "sandbox.stackshift.io/fault"
	// FailureRateAnnotation is the share of requests, from 0 to 1, that get status 500.
	FailureRateAnnotation = "sandbox.stackshift.io/failure-rate"
	// StartDelayAnnotation is how long the pod takes to start, as a Go duration.
	StartDelayAnnotation = "sandbox.stackshift.io/start-delay"
	// LatencyAnnotation is how long the pod takes to answer, as a Go duration.
	LatencyAnnotation = "sandbox.stackshift.io/latency"
)

// Values of FaultAnnotation.
const (
	NeverStart = "never-start"
	Crash      = "crash"
	// NeverFinish keeps the pod of a Job running.
	NeverFinish = "never-finish"
)

const (
	defaultStartDelay = 300 * time.Millisecond
	// stopDelay is how long a deleted pod still answers, as a server that
	// shuts down gracefully does while routers learn of its end.
	stopDelay = time.Second
)

type behavior struct {
	fault       string
	failureRate float64
	startDelay  time.Duration
	latency     time.Duration
}

func behaviorOf(pod *corev1.Pod) (b behavior, err error) {
	b = behavior{fault: pod.Annotations[FaultAnnotation], startDelay: defaultStartDelay}
	if b.fault != "" && b.fault != NeverStart && b.fault != Crash && b.fault != NeverFinish {
		return b, fmt.Errorf("%s is %q: want %s, %s or %s", FaultAnnotation, b.fault, NeverStart, Crash, NeverFinish)
	}
	if text, ok := pod.Annotations[FailureRateAnnotation]; ok {
		b.failureRate, err = strconv.ParseFloat(text, 64)
		if valid := err == nil && b.failureRate >= 0 && b.failureRate <= 1; !valid {
			return b, fmt.Errorf("%s is %q: want a number from 0 to 1", FailureRateAnnotation, text)
		}
	}
	if text, ok := pod.Annotations[StartDelayAnnotation]; ok {
		if b.startDelay, err = time.ParseDuration(text); err != nil {
			return b, fmt.Errorf("%s is %q: want a duration such as 5s", StartDelayAnnotation, text)
		}
	}
	if text, ok := pod.Annotations[LatencyAnnotation]; ok {
		if b.latency, err = time.ParseDuration(text); err != nil {
			return b, fmt.Errorf("%s is %q: want a duration such as 200ms", LatencyAnnotation, text)
		}
	}
	return b, nil
}
