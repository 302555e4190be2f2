package change

import (
	"bytes"
	"encoding/json"
	"hash/fnv"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
)

// A webhook's rewrite, a default and a CRD's pruning all look like drift that no write cures.
// So each write leaves a residue: for every field that came back other than it was sent, a
// fingerprint of the field, what was asked, and what came back. A later write that would
// only ask the same of the same values again is futile, and is not planned.

// Remember returns the residue of the container's objects, brought up to date with applied writes.
func Remember(c *model.Container, writes []Write, outcomes []Outcome) map[types.UID][]model.Fingerprint {
	if !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Object != nil }) {
		return c.Memo.Residue
	}
	residue := map[types.UID][]model.Fingerprint{}
	c.Each(func(obj model.Object) {
		if known := c.Memo.Residue[obj.GetUID()]; known != nil {
			residue[obj.GetUID()] = known
		}
	})
	for i, outcome := range outcomes {
		// Only the metadata of these is ever edited, and there are many.
		if outcome.Object == nil || writes[i].Verb == Create && writes[i].Topic.ofGroups() && writes[i].Topic != TopicHeadless {
			continue
		}
		uid := outcome.Object.GetUID()
		var left []model.Fingerprint
		if writes[i].Verb != UpdateStatus {
			left = differences(outcome.Object, writes[i].Want)
		} else if model.Conditions(writes[i].Want) != nil && model.Conditions(outcome.Object) == nil {
			left = append(left, prunedConditions)
		}
		// Earlier residue stays, as a write may cover only some fields. The oldest makes room.
		for _, known := range residue[uid] {
			if len(left) < maxResidue && !slices.Contains(left, known) {
				left = append(left, known)
			}
		}
		if left != nil {
			residue[uid] = left
		}
	}
	return residue
}

const maxResidue = 32

func futile(residue []model.Fingerprint, live, want model.Object) bool {
	if residue == nil {
		return reflect.DeepEqual(live, want)
	}
	for _, difference := range differences(live, want) {
		if !slices.Contains(residue, difference) {
			return false
		}
	}
	return true
}

// Pruned reports whether an object's CRD dropped the conditions when they were last sent.
func Pruned(memo model.Memo, obj model.Object) bool {
	return slices.Contains(memo.Residue[obj.GetUID()], prunedConditions)
}

const prunedConditions model.Fingerprint = 0

type fields map[string]json.RawMessage

type objectFields struct {
	Metadata struct {
		Labels          fields          `json:"labels"`
		Annotations     fields          `json:"annotations"`
		OwnerReferences json.RawMessage `json:"ownerReferences"`
	} `json:"metadata"`
	Spec fields `json:"spec"`
	Data fields `json:"data"`
}

func fieldsOf(obj model.Object) objectFields {
	var split objectFields
	if err := json.Unmarshal(Encode(obj), &split); err != nil {
		panic(err) // Every kind that is planned has this shape.
	}
	return split
}

// differences fingerprints the fields, other than the status, in which two objects differ.
func differences(have, want model.Object) []model.Fingerprint {
	var found []model.Fingerprint
	compare := func(section string, have, want fields) {
		for field, value := range want {
			if !bytes.Equal(have[field], value) {
				found = append(found, fingerprint(section, field, string(value), string(have[field])))
			}
		}
		for field, value := range have {
			if want[field] == nil {
				found = append(found, fingerprint(section, field, "", string(value)))
			}
		}
	}
	h, w := fieldsOf(have), fieldsOf(want)
	compare("labels", h.Metadata.Labels, w.Metadata.Labels)
	compare("annotations", h.Metadata.Annotations, w.Metadata.Annotations)
	compare("spec", h.Spec, w.Spec)
	compare("data", h.Data, w.Data)
	if !bytes.Equal(h.Metadata.OwnerReferences, w.Metadata.OwnerReferences) {
		found = append(found, fingerprint("owners", string(w.Metadata.OwnerReferences), string(h.Metadata.OwnerReferences)))
	}
	slices.Sort(found)
	return found
}

func fingerprint(parts ...string) model.Fingerprint {
	hash := fnv.New64a()
	for _, part := range parts {
		hash.Write([]byte(part))
		hash.Write([]byte{0})
	}
	return model.Fingerprint(hash.Sum64())
}

// Encode returns a value as JSON. The value must be one that always encodes, as all do that were decoded from JSON.
func Encode[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
