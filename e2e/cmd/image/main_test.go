package main

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/image"
)

const platform = "linux/" + runtime.GOARCH

func TestMakeImagePushesTheController(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/stackset-controller"
	config := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(config, "config.json"), []byte("{}"), 0o600))
	t.Setenv("DOCKER_CONFIG", config)

	output, err := exec.CommandContext(t.Context(), "make", "-C", "../../..", "image",
		"IMAGE="+repository, "VERSION=v1.2.3", "PLATFORMS=darwin/arm64 "+platform, "PUSH=true").CombinedOutput()
	require.NoError(t, err, "%s", output)

	tag, err := name.NewTag(repository + ":v1.2.3")
	require.NoError(t, err)
	pushed, err := remote.Head(tag)
	require.NoError(t, err)
	assert.Contains(t, string(output), "Pushed "+repository+":v1.2.3@"+pushed.Digest.String())
}

func TestArchiveIsLoadedWhereDockerAnswers(t *testing.T) {
	for title, c := range map[string]struct {
		script    string
		wantLoad  bool
		wantError bool
	}{
		"it answers":     {script: `[ "$1" = info ] || cp "$3" "$3.loaded"`, wantLoad: true},
		"it is down":     {script: `[ "$1" != info ] && cp "$3" "$3.loaded"`},
		"it cannot load": {script: `[ "$1" = info ]`, wantError: true},
	} {
		t.Run(title, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\n"+c.script), 0o700))
			t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
			archive := filepath.Join(dir, "image.tar")
			product := image.Product{
				Source: "../../image/testdata/source", Repository: "app", Version: "v1", Platforms: []string{platform},
			}

			err := run(t.Context(), product, archive, false)

			assert.Equal(t, c.wantError, err != nil, "%v", err)
			assert.FileExists(t, archive)
			_, err = os.Stat(archive + ".loaded")
			assert.Equal(t, c.wantLoad, err == nil)
		})
	}
}
