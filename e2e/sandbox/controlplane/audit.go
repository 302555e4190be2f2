package controlplane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

const (
	auditPolicyFile = "audit-policy.yaml"
	auditLogFile    = "audit.log"
)

// Only pods use ServiceAccounts on a real node: the cluster's own programs act as the administrator.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - {level: RequestResponse, userGroups: ["system:serviceaccounts"], verbs: [create, update, patch, delete]}
  - {level: Metadata, userGroups: ["system:serviceaccounts"]}
`

// PodRequest is a request that a real pod has made, as the API server's audit log has it.
type PodRequest struct {
	Verb   string `json:"verb"`
	Object struct {
		Resource  string `json:"resource"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"objectRef"`
	Status struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"responseStatus"`
	// Sent and Returned are the bodies of a write.
	Sent     Body `json:"requestObject"`
	Returned Body `json:"responseObject"`
}

// Body holds the versions that an object, a merge patch or the options of a deletion name.
type Body struct {
	Metadata      Version `json:"metadata"`
	Preconditions Version `json:"preconditions"`
}

// Version identifies one state of an object.
type Version struct {
	ResourceVersion string `json:"resourceVersion"`
}

// PodRequests returns the requests of pods that have been answered. It needs a PodNetwork.
func (c *ControlPlane) PodRequests() ([]PodRequest, error) {
	log, err := os.ReadFile(c.file(auditLogFile))
	if err != nil {
		return nil, err
	}
	// The server may be in the middle of the last line.
	complete := log[:bytes.LastIndexByte(log, '\n')+1]
	var requests []PodRequest
	for line := range bytes.Lines(complete) {
		var request PodRequest
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, fmt.Errorf("read the audit log: %w", err)
		}
		requests = append(requests, request)
	}
	return requests, nil
}
