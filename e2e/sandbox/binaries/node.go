package binaries

import "path/filepath"

// RealNodeTests names the tests that need the programs of RealNode.
const RealNodeTests = "the scenarios on a real node"

// RealNode lists the programs of a node that runs containers. None comes from PATH: the node's settings are
// for these versions, and iproute2 has an unrelated program named bridge.
var RealNode = forRealNode([]Program{
	{Name: "kubelet", Conda: "kubernetes-node=" + condaVersion},
	{Name: "kube-proxy", Conda: "kubernetes-node=" + condaVersion},
	// runc runs itself again with no environment, so it needs a build that uses the system's libseccomp.
	{Name: "runc", Debian: "runc"},
	{Name: "coredns", Conda: "coredns=1.8.4"},
	{Name: "containerd", Debian: "containerd"},
	{Name: "containerd-shim-runc-v2", Debian: "containerd"},
	{Name: "ctr", Debian: "containerd"},
	{Name: "bridge", Debian: "containernetworking-plugins", DebianDir: "usr/lib/cni"},
	{Name: "host-local", Debian: "containernetworking-plugins", DebianDir: "usr/lib/cni"},
	{Name: "loopback", Debian: "containernetworking-plugins", DebianDir: "usr/lib/cni"},
	{Name: "nft", Debian: "nftables", DebianDir: "usr/sbin", DebianLibraries: []string{
		"libnftables1", "libnftnl11", "libmnl0", "libxtables12", "libjansson4", "libedit2", "libbsd0",
	}},
})

func forRealNode(programs []Program) []Program {
	for i := range programs {
		programs[i].Tests, programs[i].CacheOnly = RealNodeTests, true
	}
	return programs
}

// Libraries returns the shared libraries that were unpacked with the program, if Find takes it from the cache.
func (p Program) Libraries() ([]string, error) {
	path, err := p.Find()
	if err != nil {
		return nil, err
	}
	prefix := entry(filepath.Dir(filepath.Dir(path)))
	if !prefix.complete() {
		return nil, nil
	}
	var libraries []string
	for _, dir := range []string{"lib/*-linux-gnu", "usr/lib/*-linux-gnu"} {
		found, err := filepath.Glob(filepath.Join(string(prefix), dir, "lib*.so.*"))
		if err != nil {
			return nil, err
		}
		libraries = append(libraries, found...)
	}
	return libraries, nil
}
