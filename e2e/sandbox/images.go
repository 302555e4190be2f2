package sandbox

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/stackshift-io/stackshift/e2e/image"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

// ControllerImage names this checkout's image on a real node. It is built as `make image` builds it.
const ControllerImage = "localhost/stackset-controller:sandbox"

const stagedImages = "images"

// stageImages builds the images that a real node starts with, from the checkout in source.
func stageImages(ctx context.Context, stage userns.Stage, source, scratch string) error {
	product := image.Product{Source: source, Platforms: []string{"linux/" + runtime.GOARCH}}
	product.Repository, product.Version, _ = strings.Cut(ControllerImage, ":")
	controller, controllerErr := product.Build(ctx)
	commands := filepath.Join(source, "e2e/sandbox/realnode")
	pause, pauseErr := imageOfCommand(ctx, realnode.PauseImage, filepath.Join(commands, "pause"), scratch)
	app, appErr := imageOfCommand(ctx, realnode.AppImage, filepath.Join(commands, "app"), scratch)
	if err := errors.Join(controllerErr, pauseErr, appErr); err != nil {
		return err
	}
	archives := filepath.Join(scratch, "archives")
	for name, built := range map[string]*image.Image{"controller": controller, "pause": pause, "app": app} {
		if err := built.WriteArchive(filepath.Join(archives, name+".tar")); err != nil {
			return err
		}
	}
	return stage.Add(stagedImages, archives)
}

func imageOfCommand(ctx context.Context, name, source, scratch string) (*image.Image, error) {
	binary, err := compile(ctx, source, scratch)
	if err != nil {
		return nil, err
	}
	return image.FromBinary(name, binary)
}
