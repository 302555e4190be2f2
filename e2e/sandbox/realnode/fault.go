package realnode

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
)

// Fault is a lasting way in which a pod of AppImage fails.
type Fault string

const (
	// Unready has it fail every request, its readiness probe's included.
	Unready Fault = "unready"
	// CrashLoop has it exit with code 1, now and at each restart.
	CrashLoop Fault = "crash"
)

const appPort = 8080

// Break gives a running pod of AppImage a fault.
func (*Node) Break(ctx context.Context, pod *corev1.Pod, fault Fault) error {
	address, err := netip.ParseAddr(pod.Status.PodIP)
	if err != nil {
		return fmt.Errorf("pod %s has no address: %w", pod.Name, err)
	}
	url := fmt.Sprintf("http://%s/%s", netip.AddrPortFrom(address, appPort), fault)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, http.NoBody)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("break pod %s: %w", pod.Name, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("break pod %s: status %d", pod.Name, response.StatusCode)
	}
	return nil
}
