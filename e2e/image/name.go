package image

import (
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Name is a repository with a tag, such as registry.example.org/app:v1.
type Name struct{ tag name.Tag }

// ParseName reads a name as Docker does: with no registry it is on Docker Hub, and with no tag it is "latest".
func ParseName(text string) (Name, error) {
	tag, err := name.NewTag(text)
	if err != nil {
		return Name{}, fmt.Errorf("%q is no image name, such as registry.example.org/app:v1.0.0: %w", text, err)
	}
	// Docker and the kubelet take a bare "localhost" for a registry. The library takes it for a user of Docker Hub.
	if strings.HasPrefix(text, "localhost/") {
		registry, err := name.NewRegistry("localhost")
		repository := strings.TrimPrefix(tag.RepositoryStr(), "localhost/")
		return Name{registry.Repo(repository).Tag(tag.TagStr())}, err
	}
	return Name{tag}, nil
}

// String returns the full name, under which a kubelet asks its runtime for the image.
func (n Name) String() string {
	registry := n.tag.RegistryStr()
	if registry == name.DefaultRegistry {
		registry = "docker.io"
	}
	return registry + "/" + n.tag.RepositoryStr() + ":" + n.tag.TagStr()
}
