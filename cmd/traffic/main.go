// Command traffic shows and sets the traffic weights of a StackSet. Scripts depend on its
// arguments, its table and its exit status; new abilities go into kubectl-stackset.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/alecthomas/kingpin/v2"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // Accept the kubeconfigs that kubectl accepts.
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/display"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type request struct {
	namespace, stackSet, stack string
	// weight is nil if the weights are only to be shown.
	weight *v1.Weight
}

func main() {
	notes := &display.Notes{Out: os.Stderr}
	r, err := parse(os.Args[1:])
	if err == nil {
		err = r.run(context.Background(), notes)
	}
	if err != nil {
		notes.Note("traffic: error", err.Error())
		os.Exit(1)
	}
}

func parse(args []string) (r request, err error) {
	setWeight := func(text string) error {
		weight, err := steer.ParseWeight(text)
		r.weight = &weight
		return err
	}
	// The parser would take a negative weight for an unknown flag.
	if i := slices.IndexFunc(args, isNegative); i >= 0 {
		return request{}, setWeight(args[i])
	}
	cli := kingpin.New("traffic", "Show or set the traffic weights of a StackSet.")
	cli.Flag("namespace", "Namespace of the StackSet. The default is that of the kubeconfig's context.").
		StringVar(&r.namespace)
	cli.Flag("backend-weights-key", "Has no effect: the weights are in the StackSet.").
		Default("zalando.org/backend-weights").String()
	cli.Arg("stackset", "Name of the StackSet.").Required().StringVar(&r.stackSet)
	cli.Arg("stack", "Full name of a Stack.").StringVar(&r.stack)
	var weight string
	cli.Arg("weight", "Percentage for that Stack. The others share the rest.").
		Action(func(*kingpin.ParseContext) error { return setWeight(weight) }).StringVar(&weight)
	_, err = cli.Parse(args)
	return r, err
}

func isNegative(arg string) bool {
	number, err := strconv.ParseFloat(arg, 64)
	return err == nil && number < 0
}

func (r request) run(ctx context.Context, notes *display.Notes) error {
	overrides := &clientcmd.ConfigOverrides{}
	overrides.Context.Namespace = r.namespace
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	client, err := cluster.Connect(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), notes.Warn)
	if err != nil {
		return err
	}
	var a *view.App
	if r.weight == nil {
		a, err = client.Get(ctx, r.stackSet)
	} else {
		a, err = client.SetTraffic(ctx, r.stackSet, func(a *view.App) (view.Shares, error) {
			return steer.Shift(a, []steer.Assignment{{Stack: r.stack, Weight: *r.weight}})
		})
	}
	if err != nil {
		return err
	}
	if r.stack != "" {
		i, err := steer.Find(a, r.stack)
		if err != nil {
			return err
		}
		if rounded := a.Desired()[i]; r.weight != nil && rounded != traffic.FromPercent(*r.weight) {
			notes.Warn(fmt.Sprintf(
				"the controller rounds %v to %v: spec.trafficPrecision allows up to two decimals", *r.weight, rounded,
			))
		}
	}
	if note := display.ArmsNote(a.Summary()); note != "" {
		notes.Note("note", note)
	}
	_, err = io.WriteString(os.Stdout, display.Weights(a, a.AskedOrEqual()))
	return err
}
