package nodes

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Pod annotations that direct a simulated pod. They may be changed while it runs.
const (
	// FaultAnnotation is one of the faults below.
	FaultAnnotation = "sandbox.stackshift.io/fault"
	// FailureRateAnnotation is the share of requests, from 0 to 1, that get status 500.
	FailureRateAnnotation = "sandbox.stackshift.io/failure-rate"
	// StartDelayAnnotation is how long the pod takes to start, as a Go duration.
	StartDelayAnnotation = "sandbox.stackshift.io/start-delay"
	// LatencyAnnotation is how long the pod takes to answer, as a Go duration.
	LatencyAnnotation = "sandbox.stackshift.io/latency"
	// StopDelayAnnotation is how long the pod still answers once it is deleted, as a Go duration.
	StopDelayAnnotation = "sandbox.stackshift.io/stop-delay"
	// RestartsAnnotation is how often the pod's containers have restarted. It stays ready.
	RestartsAnnotation = "sandbox.stackshift.io/restarts"
)

// Values of FaultAnnotation.
const (
	NeverStart = "never-start"
	Crash      = "crash"
	// NeverFinish keeps the pod of a Job running.
	NeverFinish = "never-finish"
	// Unready fails the readiness probe of a pod that runs and answers.
	Unready = "unready"
	// Unschedulable keeps a pod off the node, as for want of CPU. It has no effect beside the real scheduler.
	Unschedulable = "unschedulable"
	// NeverStop keeps a deleted pod terminating, past its grace period.
	NeverStop = "never-stop"
)

var faults = []string{NeverStart, Crash, NeverFinish, Unready, Unschedulable, NeverStop}

const (
	defaultStartDelay = 300 * time.Millisecond
	// defaultStopDelay is how long a deleted pod still answers, as a server that
	// shuts down gracefully does while routers learn of its end.
	defaultStopDelay = time.Second
)

type behavior struct {
	fault       string
	failureRate float64
	startDelay  time.Duration
	stopDelay   time.Duration
	latency     time.Duration
	restarts    int32
}

func behaviorOf(pod *corev1.Pod) (b behavior, err error) {
	b = behavior{fault: pod.Annotations[FaultAnnotation], startDelay: defaultStartDelay, stopDelay: defaultStopDelay}
	if b.fault != "" && !slices.Contains(faults, b.fault) {
		return b, fmt.Errorf("%s is %q: want one of %v", FaultAnnotation, b.fault, faults)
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
	if text, ok := pod.Annotations[StopDelayAnnotation]; ok {
		if b.stopDelay, err = time.ParseDuration(text); err != nil {
			return b, fmt.Errorf("%s is %q: want a duration such as 5s", StopDelayAnnotation, text)
		}
	}
	if text, ok := pod.Annotations[RestartsAnnotation]; ok {
		count, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return b, fmt.Errorf("%s is %q: want a count such as 1", RestartsAnnotation, text)
		}
		b.restarts = int32(count)
	}
	return b, nil
}
