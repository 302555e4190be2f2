package model_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/core/model"
)

func TestFitGivesValidAndDistinctNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, limit := rapid.StringMatching(`([a-z0-9][-.a-z0-9]{0,90})?`).
			Draw(t, "name"),
			rapid.IntRange(10, 63).
				Draw(t, "limit")
		fit := model.Fit(name, limit)
		fitted := len(name) <= limit && validation.IsDNS1035Label(name) == nil
		if len(fit) > limit || validation.IsDNS1035Label(fit) != nil || (fit == name) != fitted ||
			fit == model.Fit(name+"x", limit) {
			t.Fatalf("%q within %d is %q", name, limit, fit)
		}
	})
}
