// Command binaries fills the cache of Kubernetes programs and prints their
// paths, so that a first build from source does not count against a test's
// timeout. With a flag, it deals with the optional programs instead.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

func main() {
	optional := flag.Bool("optional", false, "install the programs that only some tests need")
	skipped := flag.Bool("skipped", false, "say which tests are skipped for want of such a program")
	flag.Parse()

	var err error
	switch {
	case *optional:
		err = installOptional(context.Background())
	case *skipped:
		reportSkipped()
	default:
		err = installKubernetes(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "binaries:", err)
		os.Exit(1)
	}
}

func installKubernetes(ctx context.Context) error {
	paths, err := binaries.Find(ctx, os.Stderr)
	if err != nil {
		return err
	}
	fmt.Println(paths.APIServer)
	fmt.Println(paths.ControllerManager)
	fmt.Println(paths.Scheduler)
	return nil
}

func installOptional(ctx context.Context) error {
	for _, program := range binaries.Optional {
		path, err := program.Install(ctx, os.Stderr)
		switch {
		case err == nil:
			fmt.Println(path)
		case program.SystemPackage != "":
			// That takes root, and most tests do without it.
			fmt.Fprintln(os.Stderr, err)
		default:
			return err
		}
	}
	return nil
}

// reportSkipped says what go test says only with -v.
func reportSkipped() {
	var reported string
	for _, program := range binaries.Optional {
		_, err := program.Find()
		if err == nil {
			continue
		}
		if program.Tests != reported {
			fmt.Printf("SKIPPED: %s.\n", program.Tests)
			reported = program.Tests
		}
		fmt.Printf("  %v\n", err)
	}
	if err := netns.Check(context.Background()); err != nil {
		fmt.Printf("SKIPPED: %s.\n  %v\n", binaries.Traefik.Tests, err)
	}
	if err := userns.Check(context.Background()); err != nil {
		fmt.Printf("SKIPPED: %s.\n  %v\n", binaries.RealNodeTests, err)
	}
}
