package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	"github.com/stackshift-io/stackshift/e2e/sandbox/router"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

// CheckRealNode says what this machine lacks to run a real node, if anything.
func CheckRealNode(ctx context.Context) error {
	lacks := []error{userns.Check(ctx)}
	for _, program := range binaries.RealNode {
		_, err := program.Find()
		lacks = append(lacks, err)
	}
	return errors.Join(lacks...)
}

// Rerun describes this program's second process, which may start a cluster with Options.RealNode.
type Rerun struct {
	Args []string
	// Commands are those of the product, such as "stackset-controller", for which it will call Cluster.Build.
	Commands []string
	// Images are archives that the node imports besides its own.
	Images []string
	// Files become its descriptors from 3 on.
	Files  []*os.File
	Output io.Writer
}

// RunWithRealNode runs this program again in the namespaces of package userns, where userns.IsChild is true.
// Whatever the child starts or writes ends with it.
func RunWithRealNode(ctx context.Context, r Rerun) (err error) {
	if err := CheckRealNode(ctx); err != nil {
		return err
	}
	group, err := process.NewGroup()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, group.Close()) }()

	stage := userns.Stage(group.Dir())
	if err := r.fill(ctx, stage, filepath.Join(group.Dir(), "scratch")); err != nil {
		return err
	}
	child, err := stage.Command(ctx, r.Args...)
	if err != nil {
		return err
	}
	child.Env = append(child.Env, binaries.SkipNothingVariable+"="+os.Getenv(binaries.SkipNothingVariable))
	child.ExtraFiles = append(slices.Clone(r.Files), group.Presence())
	child.Stdout, child.Stderr = r.Output, r.Output
	return child.Run()
}

func (o Options) podNetwork() *controlplane.PodNetwork {
	if !o.RealNode {
		return nil
	}
	return &controlplane.PodNetwork{Address: realnode.Address, Services: realnode.ServiceRange}
}

func (c *Cluster) startRealNode(ctx context.Context) error {
	images, err := filepath.Glob(filepath.Join(userns.Staged(stagedImages), "*"))
	if err != nil {
		return err
	}
	options := realnode.Options{Kubeconfig: c.Kubeconfig(), Client: c.Kube, Images: images}
	c.Node, err = realnode.Start(ctx, c.group, options)
	if err != nil {
		return err
	}
	c.Router, err = router.Start(ctx, router.Options{Config: c.Config(), Revision: c.Revision})
	return err
}
