package controlplane

import (
	"crypto/rand"
	"errors"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-accounts.key"
	tokensFile      = "tokens.csv"
	kubeconfigFile  = "kubeconfig"
)

// writeCredentials makes up the cluster's keys and its administrator.
func (c *ControlPlane) writeCredentials() error {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(c.address.Addr().String(), c.otherIPs(), nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.admin = &rest.Config{
		Host:            "https://" + c.address.String(),
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: servingCert},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	return errors.Join(
		os.WriteFile(c.file(servingCertFile), servingCert, 0o600),
		os.WriteFile(c.file(servingKeyFile), servingKey, 0o600),
		os.WriteFile(c.file(signingKeyFile), signingKey, 0o600),
		os.WriteFile(c.file(tokensFile), []byte(c.admin.BearerToken+",admin,admin,system:masters\n"), 0o600),
		WriteKubeconfig(c.Kubeconfig(), c.admin),
	)
}

// WriteKubeconfig saves the server, certificate authority and token of config.
func WriteKubeconfig(path string, config *rest.Config) error {
	const name = "sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: config.Host, CertificateAuthorityData: config.CAData},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
