// Package plugin is the command tree of kubectl stackset. Each verb has a file, and a line in newRoot.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/display"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
)

// completerName is the program that kubectl runs to complete this plugin's arguments.
const completerName = "kubectl_complete-stackset"

// env is what every verb has.
type env struct {
	kube   *genericclioptions.ConfigFlags
	format display.Format
	out    io.Writer
	notes  *display.Notes
}

// Run runs a command line, whose first word is the program, and returns the exit code.
func Run(ctx context.Context, version string, argv []string, stdout, stderr io.Writer) int {
	e := &env{kube: genericclioptions.NewConfigFlags(true), out: stdout, notes: &display.Notes{Out: stderr}}
	root := e.newRoot(version)
	root.SetOut(stdout)
	root.SetErr(stderr)
	args := argv[1:]
	if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == completerName {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)

	// Cobra finds a wrong verb, flag or number of arguments before it runs this hook.
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !understood {
		err = usageError(command, err)
	}
	e.notes.Note("error", err.Error())
	return exitCode(err)
}

func (e *env) newRoot(version string) *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-stackset",
		Short:         "Inspect StackSets, move traffic between their Stacks, and steer their releases",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl stackset"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	e.kube.AddFlags(root.PersistentFlags())
	e.completeKubeFlags(root)
	root.AddCommand(
		e.newList(),
		e.newStatus(),
		e.newDashboard(),
		e.newTraffic(),
		e.newRestart(),
		e.newWait(),
		e.newHistory(),
		e.newHandback(),
		e.newDetach(),
		e.newImport(),
		e.newPlan(),
		e.newVersion(version),
	)
	root.AddCommand(e.newCommands()...)
	return root
}

func (e *env) connect() (*cluster.Client, error) {
	return cluster.Connect(e.kube.ToRawKubeConfigLoader(), e.notes.Warn)
}

func (e *env) addOutputFlag(command *cobra.Command) {
	command.Flags().VarP(&e.format, "output", "o", "Print a document for scripts instead of text")
	completeFlag(
		command, "output",
		cobra.FixedCompletions([]string{string(display.JSON), string(display.YAML)}, cobra.ShellCompDirectiveNoFileComp),
	)
}

func addDryRunFlag(command *cobra.Command, dryRun *bool) {
	command.Flags().BoolVar(dryRun, "dry-run", false, "Report, and change nothing")
}

// render returns the document if --output asks for one, and otherwise the text.
func render[Document any](e *env, document Document, text string) (string, error) {
	if e.format == "" {
		return text, nil
	}
	return display.Encode(e.format, document)
}

func show[Document any](e *env, document Document, text string) error {
	text, err := render(e, document, text)
	if err == nil {
		_, err = io.WriteString(e.out, text)
	}
	return err
}

// negativeNumber matches the complaint about a negative weight, which looks like a flag.
var negativeNumber = regexp.MustCompile(`^unknown shorthand flag: .* in (-[0-9.]+%?)$`)

func usageError(command *cobra.Command, err error) error {
	if match := negativeNumber.FindStringSubmatch(err.Error()); match != nil {
		return failure.Refuse("the weight is %q: use a number from 0 to 100", match[1])
	}
	complaint := strings.Join(strings.Fields(err.Error()), " ")
	return failure.Refuse("%s. See '%s --help'", complaint, command.CommandPath())
}

// exitCodes is a promise to pipelines, made in docs/reference/cli.md.
var exitCodes = map[failure.Kind]int{
	failure.Refused:    2,
	failure.Stuck:      3,
	failure.TimedOut:   4,
	failure.Superseded: 5,
	failure.Failed:     6,
	failure.Declined:   7,
}

// ExitInterrupted is the exit code after a signal.
const ExitInterrupted = 130

func exitCode(err error) int {
	if code, known := exitCodes[failure.KindOf(err)]; known {
		return code
	}
	if errors.Is(err, context.Canceled) {
		return ExitInterrupted
	}
	return 1
}

// stackSetAnd accepts the name of a StackSet and up to so many more arguments.
func stackSetAnd(more int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return errors.New("name a StackSet")
		case len(args)-1 > more:
			return fmt.Errorf("unexpected argument %q", args[more+1])
		}
		return nil
	}
}
