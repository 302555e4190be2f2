package image

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// WriteArchive writes the image as an OCI layout in a tar file, which `ctr images import` and `docker load` take.
func (i *Image) WriteArchive(destination string) error {
	dir, err := os.MkdirTemp("", "stackshift-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := i.writeLayout(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(destination), 0o755); err != nil {
		return err
	}
	out, err := os.Create(destination)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(out)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), out.Close())
}

func (i *Image) writeLayout(dir string) error {
	written, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	names := map[string]string{
		"io.containerd.image.name":          i.name.String(),
		"org.opencontainers.image.ref.name": i.name.tag.TagStr(),
	}
	if err := written.AppendIndex(i.index, layout.WithAnnotations(names)); err != nil {
		return err
	}
	manifest, err := i.dockerManifest()
	if err != nil {
		return err
	}
	return written.WriteFile("manifest.json", manifest, 0o644)
}

// dockerManifest serves a Docker without the containerd image store, which reads no OCI layout and keeps one platform
// for each name. It gets this machine's, or else the first.
func (i *Image) dockerManifest() ([]byte, error) {
	index, err := i.index.IndexManifest()
	if err != nil {
		return nil, err
	}
	native := slices.IndexFunc(index.Manifests, func(d v1.Descriptor) bool {
		return d.Platform.Architecture == runtime.GOARCH
	})
	variant, err := i.index.Image(index.Manifests[max(native, 0)].Digest)
	if err != nil {
		return nil, err
	}
	manifest, err := variant.Manifest()
	if err != nil {
		return nil, err
	}
	entry := tarball.Descriptor{Config: blobPath(manifest.Config), RepoTags: []string{i.name.String()}}
	for _, layer := range manifest.Layers {
		entry.Layers = append(entry.Layers, blobPath(layer))
	}
	return json.Marshal(tarball.Manifest{entry})
}

func blobPath(blob v1.Descriptor) string {
	return path.Join("blobs", blob.Digest.Algorithm, blob.Digest.Hex)
}
