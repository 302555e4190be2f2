package image

import (
	"context"
	"fmt"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Push sends the image to the registry in its name, with the credentials that `docker login` or `podman login` stored.
func (i *Image) Push(ctx context.Context) error {
	err := remote.WriteIndex(
		i.name.tag, i.index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
	)
	if err != nil {
		return fmt.Errorf("push %s: %w", i.name, err)
	}
	return nil
}
