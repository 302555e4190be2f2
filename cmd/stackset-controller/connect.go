package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackshift-io/stackshift/controller/kube"
)

const podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// connect returns the way to the API server, and the namespace that those credentials are at home in.
func connect(s *settings) (*rest.Config, string, error) {
	config, namespace, err := credentials(s)
	if err != nil {
		return nil, "", fmt.Errorf("finding the API server: %w; run in a pod, set KUBECONFIG, or give --apiserver", err)
	}
	config.UserAgent = "stackset-controller/" + buildVersion()
	config.Timeout = 0 // A timeout would cut watches short.
	config.Burst = s.burst
	config.QPS = s.qps
	if s.qps == 0 {
		config.QPS = -1 // To client-go, 0 means a default of 5.
	} else if !s.qpsGiven {
		kube.YieldToFlowControl(config)
	}
	return config, namespace, nil
}

// credentials takes the first of --apiserver, the pod's service account and the kubeconfig.
func credentials(s *settings) (*rest.Config, string, error) {
	if s.apiServer != nil && s.apiServer.String() != "" {
		return &rest.Config{Host: s.apiServer.String()}, metav1.NamespaceDefault, nil
	}
	config, err := rest.InClusterConfig()
	if err == nil {
		namespace, err := os.ReadFile(podNamespaceFile)
		return config, strings.TrimSpace(string(namespace)), err
	}
	// A pod that mounts no token, such as a CI runner's, has the variables all the same.
	if !errors.Is(err, rest.ErrNotInCluster) && !errors.Is(err, os.ErrNotExist) {
		return nil, "", err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err = kubeconfig.ClientConfig()
	if err != nil {
		return nil, "", err
	}
	namespace, _, err := kubeconfig.Namespace()
	return config, namespace, err
}
