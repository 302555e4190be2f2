package plugin

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/importer"
)

func (e *env) newImport() *cobra.Command {
	var files []string
	var options importer.Options
	var all, keepLabels bool
	command := &cobra.Command{
		Use:               "import [KIND/NAME | --all] [-f FILE]",
		Short:             "Print a StackSet for a Deployment, CloneSet, LeaderWorkerSet, Rollout or Canary",
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(_ *cobra.Command, args []string) (err error) {
			switch {
			case len(args) > 1:
				return fmt.Errorf("unexpected argument %q: write KIND/NAME, and -f before each file", args[1])
			case len(args) == 1 && all:
				err = errors.New("--all takes every workload: drop it, or the name")
			case len(args) == 1:
				options.Target, err = importer.ParseTarget(args[0])
			case len(files) == 0 && !all:
				err = errors.New("name a workload, such as deployment/NAME, or pass --all or -f")
			}
			return err
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if keepLabels && options.DropLabels {
				return failure.Refuse("--keep-labels and --drop-labels exclude each other: pass one")
			}
			options.DropLabels = options.DropLabels || (command.Flags().Changed("keep-labels") && !keepLabels)
			if err := checkInPlace(command, options); err != nil {
				return err
			}
			source, err := e.importSource(command, files)
			if err != nil {
				return err
			}
			options.Namespace = *e.kube.Namespace
			return e.printImport(source, options)
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(
		&files, "filename", "f", nil, "Read this file, folder or - in place of the cluster; may be repeated",
	)
	flags.BoolVar(&options.InPlace, "in-place", false, "Keep the Deployment or CloneSet, and name it in spec.workloadRef")
	flags.StringVar(&options.Name, "name", "", "The StackSet's name, if not the workload's")
	flags.StringVar(&options.Version, "version", "v1", "The version of the first Stack")
	flags.BoolVar(&all, "all", false, "Import every workload of the namespace, as -f does with no KIND/NAME")
	flags.BoolVar(&keepLabels, "keep-labels", false, "Keep the labels of the pods, which is the default")
	flags.BoolVar(&options.DropLabels, "drop-labels", false,
		"Remove the labels by which the old workload and Services would select the new pods")
	flags.StringVar((*string)(&options.Ingress), "ingress", string(importer.IngressAuto),
		"What becomes of an Ingress: auto, skipper, gateway or keep")
	flags.StringVar(&options.Gateway, "gateway", "",
		"The Gateway, as [NAMESPACE/]NAME, for routes that are not Skipper's or Istio's")
	return command
}

// checkInPlace refuses the flags that concern a pod template of the StackSet's own.
func checkInPlace(command *cobra.Command, options importer.Options) error {
	switch {
	case options.InPlace && options.DropLabels:
		return failure.Refuse("--in-place leaves the pods their labels: drop it, or --drop-labels")
	case options.InPlace && command.Flags().Changed("version"):
		return failure.Refuse("with --in-place each version is the hash of a pod template: drop --version")
	}
	return nil
}

func (e *env) importSource(command *cobra.Command, files []string) (*importer.Source, error) {
	if len(files) > 0 {
		var documents []document.Document
		for _, file := range files {
			more, err := document.Read(file, command.InOrStdin())
			if err != nil {
				return nil, failure.Refuse("%v", err)
			}
			documents = append(documents, more...)
		}
		return importer.FromFiles(documents), nil
	}
	kubeconfig := e.kube.ToRawKubeConfigLoader()
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, err
	}
	namespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return nil, err
	}
	// An import lists some twenty kinds, which the client's default rate would slow down.
	config.QPS, config.Burst = 50, 100
	api, err := dynamic.NewForConfig(config)
	return importer.FromCluster(command.Context(), api, namespace), err
}

func (e *env) printImport(source *importer.Source, options importer.Options) error {
	batch, err := importer.Import(source, options)
	if refusal, is := errors.AsType[*failure.Error](err); is {
		// A note is one line, so each problem gets its own.
		lines := strings.Split(refusal.Error(), "\n")
		for _, line := range lines[:len(lines)-1] {
			e.notes.Note("error", line)
		}
		return failure.Refuse("%s", lines[len(lines)-1])
	} else if err != nil {
		return err
	}
	manifest, err := batch.Manifest()
	if err != nil {
		return err
	}
	omissions, hasNotes := batch.Notes()
	if _, err = io.WriteString(e.out, manifest); err == nil && hasNotes {
		e.notes.Warn(fmt.Sprintf("read the comments at the top before you apply (not carried over: %d)", omissions))
	}
	return err
}
