// Package v1 holds the zalando.org/v1 API: StackSet, Stack, and the
// PlatformCredentialsSet that a Stack may ask for.
//
// +kubebuilder:object:generate=true
// +groupName=zalando.org
package v1
