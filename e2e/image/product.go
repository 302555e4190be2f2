package image

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const command = "stackset-controller"

var linuxPlatform = regexp.MustCompile(`^linux/[a-z0-9]+$`)

// Product describes the controller's image. The Dockerfile describes the same one.
type Product struct {
	// Source is the root of the repository.
	Source string
	// Repository is the image's name without a tag.
	Repository string
	// Version is the tag, and the version that the controller reports.
	Version string
	// Platforms are such as "linux/arm64".
	Platforms []string
}

// Name returns the image's name with its tag.
func (p Product) Name() string { return p.Repository + ":" + p.Version }

// Build compiles the controller for each platform, and returns its image.
func (p Product) Build(ctx context.Context) (*Image, error) {
	name, err := p.validate()
	if err != nil {
		return nil, err
	}
	license, err := os.ReadFile(filepath.Join(p.Source, "LICENSE"))
	if err != nil {
		return nil, err
	}
	files := map[string]file{
		"LICENSE":                           {mode: 0o644, content: license},
		"etc/ssl/certs/ca-certificates.crt": {mode: 0o644, content: rootCertificates()},
	}
	config := v1.Config{
		User:         user,
		Entrypoint:   []string{"/" + command},
		ExposedPorts: map[string]struct{}{"7979/tcp": {}},
	}
	image := &Image{name: name, index: empty.Index}
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(p.Platforms))) {
		architecture := strings.TrimPrefix(platform, "linux/")
		files[command], err = p.compile(ctx, architecture)
		if err != nil {
			return nil, err
		}
		if err := image.add(architecture, config, files); err != nil {
			return nil, err
		}
	}
	return image, nil
}

// validate comes before any compiling, which can take minutes.
func (p Product) validate() (Name, error) {
	if len(p.Platforms) == 0 {
		return Name{}, errors.New("PLATFORMS has no Linux platform: give at least one, such as linux/amd64")
	}
	for _, platform := range p.Platforms {
		if !linuxPlatform.MatchString(platform) {
			return Name{}, fmt.Errorf("PLATFORMS has %q: give linux/ and an architecture, such as linux/arm64", platform)
		}
	}
	name, err := ParseName(p.Name())
	if err != nil || name.tag.TagStr() != p.Version {
		return Name{}, fmt.Errorf("IMAGE:VERSION is %q: give a lower-case name without a tag, and a version of letters, "+
			"digits, '.', '_' and '-', such as IMAGE=registry.example.org/app VERSION=v1.0.0", p.Name())
	}
	return name, nil
}

// compile passes flags to the linker only, so it shares the build cache with every other build.
func (p Product) compile(ctx context.Context, architecture string) (file, error) {
	dir, err := os.MkdirTemp("", "stackshift-image-")
	if err != nil {
		return file{}, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, command)
	build := exec.CommandContext(ctx, "go", "build", "-C", p.Source,
		"-ldflags", "-s -w -X main.version="+p.Version, "-o", binary, "./cmd/"+command)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	if output, err := build.CombinedOutput(); err != nil {
		return file{}, fmt.Errorf("compile for linux/%s: %w\n%s", architecture, err, output)
	}
	return readStatic(binary)
}

// rootCertificates returns Mozilla's roots as PEM. They come from a Go module, so that what the building machine trusts
// does not reach the image. A root that is trusted only under a constraint is left out, as PEM cannot express one.
func rootCertificates() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
