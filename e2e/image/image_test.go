package image

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// standIn is a product whose controller only prints its version, so that it compiles quickly for any platform.
func standIn(platforms ...string) Product {
	return Product{Source: "testdata/source", Repository: "app", Version: "v1.2.3", Platforms: platforms}
}

func build(t *testing.T, product Product) *Image {
	t.Helper()
	built, err := product.Build(t.Context())
	require.NoError(t, err)
	return built
}

func variantsOf(t *testing.T, index v1.ImageIndex) map[string]v1.Image {
	t.Helper()
	manifest, err := index.IndexManifest()
	require.NoError(t, err)
	variants := map[string]v1.Image{}
	for _, descriptor := range manifest.Manifests {
		variants[descriptor.Platform.String()], err = index.Image(descriptor.Digest)
		require.NoError(t, err)
	}
	return variants
}

// filesOf returns the regular files of an image by their absolute paths.
func filesOf(t *testing.T, variant v1.Image) map[string][]byte {
	t.Helper()
	flat := mutate.Extract(variant)
	defer flat.Close()
	files := map[string][]byte{}
	archive := tar.NewReader(flat)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		assert.NotZero(t, header.Mode&0o004, "the image's user must be able to read %s", header.Name)
		if header.Typeflag == tar.TypeReg {
			files["/"+header.Name], err = io.ReadAll(archive)
			require.NoError(t, err)
		}
	}
}

func configOf(t *testing.T, variant v1.Image) v1.Config {
	t.Helper()
	configFile, err := variant.ConfigFile()
	require.NoError(t, err)
	return configFile.Config
}

func TestPushSendsEveryPlatformWithStoredCredentials(t *testing.T) {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	configDir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", configDir)
	logIn := func(password string) {
		config := fmt.Appendf(nil, `{"auths": {%q: {"username": "me", "password": %q}}}`, host, password)
		require.NoError(t, os.WriteFile(filepath.Join(configDir, "config.json"), config, 0o600))
	}
	product := standIn("linux/amd64", "linux/arm64")
	product.Repository = host + "/team/app"
	built := build(t, product)

	logIn("wrong")
	require.ErrorContains(t, built.Push(t.Context()), "401")
	logIn("right")
	require.NoError(t, built.Push(t.Context()))

	pulled, err := remote.Index(built.name.tag, remote.WithAuth(&authn.Basic{Username: "me", Password: "right"}))
	require.NoError(t, err)
	require.NoError(t, validate.Index(pulled))
	machines := map[string]elf.Machine{}
	for platform, variant := range variantsOf(t, pulled) {
		program, err := elf.NewFile(bytes.NewReader(filesOf(t, variant)["/stackset-controller"]))
		require.NoError(t, err)
		machines[platform] = program.Machine
	}
	assert.Equal(t, map[string]elf.Machine{"linux/amd64": elf.EM_X86_64, "linux/arm64": elf.EM_AARCH64}, machines)
}

func TestArchiveServesContainerdAndDocker(t *testing.T) {
	dir := t.TempDir()
	archive := filepath.Join(dir, "new", "image.tar")
	require.NoError(t, build(t, standIn("linux/arm64", "linux/amd64")).WriteArchive(archive))

	require.NoError(t, exec.CommandContext(t.Context(), "tar", "-C", dir, "-xf", archive).Run())
	top, err := layout.ImageIndexFromPath(dir)
	require.NoError(t, err)
	listed, err := top.IndexManifest()
	require.NoError(t, err)
	require.Len(t, listed.Manifests, 1)
	assert.Equal(t, "docker.io/library/app:v1.2.3", listed.Manifests[0].Annotations["io.containerd.image.name"])
	index, err := top.ImageIndex(listed.Manifests[0].Digest)
	require.NoError(t, err)
	require.NoError(t, validate.Index(index))
	assert.Len(t, variantsOf(t, index), 2)

	name, err := ParseName("app:v1.2.3")
	require.NoError(t, err)
	loaded, err := tarball.ImageFromPath(archive, &name.tag)
	require.NoError(t, err)
	configFile, err := loaded.ConfigFile()
	require.NoError(t, err)
	assert.Equal(t, runtime.GOARCH, configFile.Architecture)
	assert.Contains(t, filesOf(t, loaded), "/stackset-controller")
}

func TestProductMatchesTheDockerfile(t *testing.T) {
	dockerfile, err := os.ReadFile("../../Dockerfile")
	require.NoError(t, err)
	_, lastStage, found := strings.Cut(string(dockerfile), "\nFROM scratch\n")
	require.True(t, found)
	want := v1.Config{ExposedPorts: map[string]struct{}{}}
	var wantFiles []string
	for line := range strings.Lines(lastStage) {
		instruction, arguments, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch instruction {
		case "", "#":
		case "USER":
			want.User = arguments
		case "EXPOSE":
			want.ExposedPorts[arguments+"/tcp"] = struct{}{}
		case "ENTRYPOINT":
			require.NoError(t, json.Unmarshal([]byte(arguments), &want.Entrypoint))
		case "COPY":
			paths := strings.Fields(strings.TrimPrefix(arguments, "--from=build"))
			last := len(paths) - 1
			for _, source := range paths[:last] {
				wantFiles = append(wantFiles, path.Join(paths[last], path.Base(source)))
			}
		default:
			t.Fatalf("The Dockerfile has %s, which Product.Build and this test must learn.", instruction)
		}
	}

	for _, variant := range variantsOf(t, build(t, standIn("linux/amd64", "linux/arm64")).index) {
		files := filesOf(t, variant)
		assert.Equal(t, want, configOf(t, variant))
		assert.ElementsMatch(t, wantFiles, slices.Collect(maps.Keys(files)))
		assert.True(t, x509.NewCertPool().AppendCertsFromPEM(files["/etc/ssl/certs/ca-certificates.crt"]))
	}
}

func TestProductHasOneDigestForOneSource(t *testing.T) {
	first, err := build(t, standIn("linux/amd64", "linux/arm64")).Digest()
	require.NoError(t, err)
	second, err := build(t, standIn("linux/arm64", "linux/amd64", "linux/arm64")).Digest()
	require.NoError(t, err)
	assert.Equal(t, first, second)
}

func TestProductRefusesBadInputBeforeItCompiles(t *testing.T) {
	linux := []string{"linux/amd64"}
	for want, product := range map[string]Product{
		"PLATFORMS has no Linux platform": {Repository: "app", Version: "v1"},
		`PLATFORMS has "linux"`:           {Repository: "app", Version: "v1", Platforms: []string{"linux"}},
		`IMAGE:VERSION is "App:v1"`:       {Repository: "App", Version: "v1", Platforms: linux},
		`IMAGE:VERSION is "app:v1:v1"`:    {Repository: "app:v1", Version: "v1", Platforms: linux},
		`IMAGE:VERSION is "app:1/two"`:    {Repository: "app", Version: "1/two", Platforms: linux},
		`IMAGE:VERSION is "app:"`:         {Repository: "app", Platforms: linux},
	} {
		_, err := product.Build(t.Context())
		assert.ErrorContains(t, err, want)
	}
}

func TestFromBinary(t *testing.T) {
	program, err := standIn().compile(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	binary := filepath.Join(t.TempDir(), "server")
	require.NoError(t, os.WriteFile(binary, program.content, 0o600))

	built, err := FromBinary("example.org/server:v1", binary)
	require.NoError(t, err)
	variant := variantsOf(t, built.index)["linux/"+runtime.GOARCH]
	assert.Equal(t, v1.Config{User: user, Entrypoint: []string{"/server"}}, configOf(t, variant))
	assert.Equal(t, map[string][]byte{"/server": program.content}, filesOf(t, variant))

	_, err = FromBinary("example.org/server:v1", "testdata/source/LICENSE")
	assert.ErrorContains(t, err, "is no Linux program")
}
