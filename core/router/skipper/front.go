package skipper

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// front is what an Ingress says beside its rules: which proxy takes its requests, and with what certificates.
//
// Admission may set either field too, as a default IngressClass does. So a field is the controller's only
// while a block has it, and the Ingress records that, so that the field goes again when the block loses it.
type front struct {
	class string
	tls   []networkingv1.IngressTLS
}

// The values of v1.AnnotationManagedFields.
const (
	fieldClass = "ingressClassName"
	fieldTLS   = "tls"
	bothFields = fieldClass + "," + fieldTLS
)

func frontOf(block *v1.Ingress) front { return front{class: block.ClassName, tls: block.TLS} }

func (f front) fields() string {
	switch {
	case f.class != "" && len(f.tls) > 0:
		return bothFields
	case f.class != "":
		return fieldClass
	case len(f.tls) > 0:
		return fieldTLS
	}
	return ""
}

// withRecord adds the record of the fields that are set. One that is wanted no longer goes with the managed keys.
func (f front) withRecord(computed []change.Annotation) []change.Annotation {
	if fields := f.fields(); fields != "" {
		return append(computed, change.Annotation{Key: v1.AnnotationManagedFields, Value: fields})
	}
	return computed
}

// match reports whether setIn would leave an Ingress as it is.
func (f front) match(live *networkingv1.Ingress) bool {
	return live.Annotations[v1.AnnotationManagedFields] == f.fields() &&
		(f.class == "" || f.class == ptr.Deref(live.Spec.IngressClassName, "")) &&
		(len(f.tls) == 0 || sameTLS(f.tls, live.Spec.TLS))
}

// setIn takes the live Ingress, if there is any, for its record.
func (f front) setIn(spec *networkingv1.IngressSpec, live *networkingv1.Ingress) {
	var ours string
	if live != nil {
		ours = live.Annotations[v1.AnnotationManagedFields]
	}
	if f.class != "" {
		spec.IngressClassName = new(f.class)
	} else if strings.Contains(ours, fieldClass) {
		spec.IngressClassName = nil
	}
	if len(f.tls) > 0 {
		spec.TLS = f.tls
	} else if strings.Contains(ours, fieldTLS) {
		spec.TLS = nil
	}
}

func sameTLS(a, b []networkingv1.IngressTLS) bool {
	return slices.EqualFunc(a, b, func(a, b networkingv1.IngressTLS) bool {
		return a.SecretName == b.SecretName && slices.Equal(a.Hosts, b.Hosts)
	})
}

// forPreview keeps the certificates that fit some of a Stack's own hosts. It
// adds those hosts by name, as Skipper does not match a wildcard in tls against them.
func (f front) forPreview(previews []string) front {
	var kept []networkingv1.IngressTLS
	for _, entry := range f.tls {
		fits := len(entry.Hosts) == 0
		for _, preview := range previews {
			_, domain, _ := strings.Cut(preview, ".")
			switch {
			case slices.Contains(entry.Hosts, preview):
				fits = true
			case slices.Contains(entry.Hosts, "*."+domain):
				fits, entry.Hosts = true, append(slices.Clip(entry.Hosts), preview)
			}
		}
		if fits {
			kept = append(kept, entry)
		}
	}
	return front{class: f.class, tls: kept}
}
