// Command image builds the controller's image for the platforms in its arguments. It is what `make image` runs.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/stackshift-io/stackshift/e2e/image"
)

func main() {
	var product image.Product
	flag.StringVar(&product.Source, "source", "..", "the root of the repository")
	flag.StringVar(&product.Repository, "image", "stackset-controller", "the image's name without a tag")
	flag.StringVar(&product.Version, "version", "dev", "the tag, and the version that the controller reports")
	archive := flag.String("archive", "../.build/image.tar", "the file to write")
	push := flag.Bool("push", false, "push to the registry in the image's name, and write no file")
	flag.Parse()
	product.Platforms = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, product, *archive, *push)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, product image.Product, archive string, push bool) error {
	built, err := product.Build(ctx)
	if err != nil {
		return err
	}
	digest, err := built.Digest()
	if err != nil {
		return err
	}
	if push {
		if err := built.Push(ctx); err != nil {
			return err
		}
		fmt.Printf("Pushed %s@%s\n", product.Name(), digest)
		return nil
	}
	if err := built.WriteArchive(archive); err != nil {
		return err
	}
	fmt.Printf("Wrote %s@%s to %s\n", product.Name(), digest, archive)
	return loadIntoDocker(ctx, archive)
}

// loadIntoDocker lets `docker run` and `docker push` find the image, on a machine where Docker runs.
func loadIntoDocker(ctx context.Context, archive string) error {
	running := exec.CommandContext(ctx, "docker", "info").Run() == nil
	if !running {
		fmt.Println("No Docker answers, so the image is only in that file. PUSH=true sends it to its registry.")
		return nil
	}
	load := exec.CommandContext(ctx, "docker", "load", "--input", archive)
	load.Stdout, load.Stderr = os.Stdout, os.Stderr
	if err := load.Run(); err != nil {
		return fmt.Errorf("docker load: %w", err)
	}
	return nil
}
