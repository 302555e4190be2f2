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

// A webhook's rewrite, a default and a CRD's pruning all look like drift that no write cures. So after each
// write the memo keeps, for every field that came back other than it was sent, a fingerprint of the field, what
// was asked, and what came back. A later write that would only ask the same of the same values is not planned.

// maxRewrites bounds the fingerprints that are kept for one object.
const maxRewrites = 32

// prunedConditions stands among an object's rewrites if its CRD has dropped its conditions.
const prunedConditions model.Fingerprint = 0

// ServerRewrites returns those of the memo, for the objects that remain, brought up to date with applied writes.
func ServerRewrites(c *model.Container, writes []Write, outcomes []Outcome) map[types.UID][]model.Fingerprint {
	if !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Object != nil }) {
		return c.Memo.ServerRewrites
	}
	rewrites := map[types.UID][]model.Fingerprint{}
	c.Each(func(obj model.Object) {
		if known := c.Memo.ServerRewrites[obj.GetUID()]; known != nil {
			rewrites[obj.GetUID()] = known
		}
	})
	for i := range outcomes {
		w, stored := &writes[i], outcomes[i].Object
		if stored == nil || w.Verb == Create && w.OnlyMetadataChanges {
			continue
		}
		found := rewritesOf(w, stored)
		// Earlier rewrites stay, as a write may cover only some fields. The oldest make room.
		for _, known := range rewrites[stored.GetUID()] {
			if len(found) < maxRewrites && !slices.Contains(found, known) {
				found = append(found, known)
			}
		}
		if found != nil {
			rewrites[stored.GetUID()] = found
		}
	}
	return rewrites
}

func rewritesOf(w *Write, stored model.Object) []model.Fingerprint {
	if _, isStub := w.Want.(*model.Stub); isStub && reflect.DeepEqual(w.Live, w.Want) {
		return nil // A confirmation asks for nothing, so what its stub lacks has not been put back.
	}
	if w.Verb != UpdateStatus {
		return differences(stored, w.Want)
	}
	if model.Conditions(w.Want) != nil && model.Conditions(stored) == nil {
		return []model.Fingerprint{prunedConditions}
	}
	return nil
}

// changesNothing reports whether want differs from live only in what the server is known to change back.
func changesNothing(memo *model.Memo, live, want model.Object) bool {
	rewrites := memo.ServerRewrites[live.GetUID()]
	if rewrites == nil {
		return reflect.DeepEqual(live, want)
	}
	for _, difference := range differences(live, want) {
		if !slices.Contains(rewrites, difference) {
			return false
		}
	}
	return true
}

// Pruned reports whether an object's CRD dropped the conditions when they were last sent.
func Pruned(memo *model.Memo, obj model.Object) bool {
	return slices.Contains(memo.ServerRewrites[obj.GetUID()], prunedConditions)
}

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
func differences(live, wanted model.Object) []model.Fingerprint {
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
	have, want := fieldsOf(live), fieldsOf(wanted)
	compare("labels", have.Metadata.Labels, want.Metadata.Labels)
	compare("annotations", have.Metadata.Annotations, want.Metadata.Annotations)
	compare("spec", have.Spec, want.Spec)
	compare("data", have.Data, want.Data)
	haveOwners, wantOwners := have.Metadata.OwnerReferences, want.Metadata.OwnerReferences
	if !bytes.Equal(haveOwners, wantOwners) {
		found = append(found, fingerprint("owners", string(wantOwners), string(haveOwners)))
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
