// Package image builds OCI images from static binaries, with no container engine and no base image, and writes them
// to an archive or a registry. The same binaries always give the same digest.
package image

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// user is numeric, because a kubelet cannot check runAsNonRoot against a name.
const user = "65532:65532"

// Image is a named image with one variant for each of its platforms.
type Image struct {
	name  Name
	index v1.ImageIndex
}

// Digest identifies the image with all its platforms.
func (i *Image) Digest() (v1.Hash, error) { return i.index.Digest() }

// FromBinary returns an image for Linux on this machine's architecture. Its only file and its entry point is the static
// binary, as /BASENAME, and it runs as a user other than root.
func FromBinary(name, binary string) (*Image, error) {
	parsed, err := ParseName(name)
	if err != nil {
		return nil, err
	}
	program, err := readStatic(binary)
	if err != nil {
		return nil, err
	}
	base := filepath.Base(binary)
	config := v1.Config{User: user, Entrypoint: []string{"/" + base}}
	image := &Image{name: parsed, index: empty.Index}
	return image, image.add(runtime.GOARCH, config, map[string]file{base: program})
}

type file struct {
	mode    int64
	content []byte
}

// readStatic reads a program, and refuses one that could not start in an image without libraries.
func readStatic(binary string) (file, error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return file{}, err
	}
	program, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return file{}, fmt.Errorf("%s is no Linux program: build it with GOOS=linux: %w", binary, err)
	}
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return file{}, fmt.Errorf("%s needs shared libraries: build it with CGO_ENABLED=0", binary)
	}
	return file{mode: 0o755, content: content}, nil
}

// add gives the image a variant for an architecture. The paths of the files have no leading slash.
func (i *Image) add(architecture string, config v1.Config, files map[string]file) error {
	layer, err := layerOf(files)
	if err != nil {
		return err
	}
	variant := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	configFile := &v1.ConfigFile{
		OS: "linux", Architecture: architecture, Config: config, RootFS: v1.RootFS{Type: "layers"},
	}
	variant, err = mutate.ConfigFile(variant, configFile)
	if err != nil {
		return err
	}
	variant, err = mutate.AppendLayers(variant, layer)
	if err != nil {
		return err
	}
	descriptor := v1.Descriptor{Platform: configFile.Platform()}
	i.index = mutate.AppendManifests(i.index, mutate.IndexAddendum{Add: variant, Descriptor: descriptor})
	return nil
}

func layerOf(files map[string]file) (v1.Layer, error) {
	var packed bytes.Buffer
	if err := pack(&packed, files); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

// pack writes the files and their directories as a tar stream, in a fixed order, owned by root and with no times.
func pack(out io.Writer, files map[string]file) error {
	headers := map[string]*tar.Header{}
	for name, f := range files {
		headers[name] = &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: f.mode, Size: int64(len(f.content))}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			headers[dir] = &tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755}
		}
	}
	archive := tar.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if err := archive.WriteHeader(headers[name]); err != nil {
			return err
		}
		if _, err := archive.Write(files[name].content); err != nil {
			return err
		}
	}
	return archive.Close()
}
