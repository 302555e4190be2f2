package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PlatformCredentialsSet asks another controller for OAuth tokens. Its CRD belongs to that controller.
//
// +genclient
// +kubebuilder:object:root=true
type PlatformCredentialsSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PlatformCredentialsSpec `json:"spec"`
	// +optional
	Status PlatformCredentialsStatus `json:"status,omitzero"`
}

// PlatformCredentialsSetList is a list of PlatformCredentialsSets.
//
// +kubebuilder:object:root=true
type PlatformCredentialsSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PlatformCredentialsSet `json:"items"`
}

// PlatformCredentialsSpec lists the credentials that an application wants.
type PlatformCredentialsSpec struct {
	Application  string            `json:"application"`
	Clients      map[string]Client `json:"clients,omitempty"`
	Tokens       map[string]Token  `json:"tokens"`
	TokenVersion string            `json:"token_version"`
}

// Client is a wanted OAuth client.
type Client struct {
	Realm       string `json:"realm"`
	Grant       string `json:"grant"`
	RedirectURI string `json:"redirectUri"`
}

// Token is a wanted OAuth token.
type Token struct {
	Privileges []string `json:"privileges"`
}

// PlatformCredentialsStatus is written by the controller that issues the credentials.
type PlatformCredentialsStatus struct {
	ObservedGeneration int64                   `json:"observedGeneration,omitempty"`
	Errors             []string                `json:"errors,omitempty"`
	Problems           []string                `json:"problems,omitempty"`
	Tokens             map[string]TokenStatus  `json:"tokens,omitempty"`
	Clients            map[string]ClientStatus `json:"clients,omitempty"`
}

// TokenStatus is the state of an issued token.
type TokenStatus struct {
	Expiration *metav1.Time `json:"expiration,omitempty"`
}

// ClientStatus marks an issued client.
type ClientStatus struct{}
