package realnode

import (
	"bytes"
	"embed"
	"net/netip"
	"os"
	"path/filepath"
	"text/template"

	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

//go:embed config
var configFiles embed.FS

// settings are what the files in config/ may refer to.
type settings struct {
	Dir, Programs, Kubeconfig, Socket, PauseImage, Bridge string
	Address                                               netip.Addr
	PodRange, ServiceRange                                netip.Prefix
}

// writeConfig fills in every file of config/, and writes it to dir.
func writeConfig(dir, kubeconfig string) error {
	files, err := template.ParseFS(configFiles, "config/*")
	if err != nil {
		return err
	}
	values := settings{
		Dir: dir, Programs: userns.Staged(userns.Programs), Kubeconfig: kubeconfig, Socket: socket,
		PauseImage: PauseImage, Bridge: bridgeName, Address: Address, PodRange: PodRange, ServiceRange: ServiceRange,
	}
	for _, file := range files.Templates() {
		var text bytes.Buffer
		if err := file.Execute(&text, values); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, file.Name()), text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}
