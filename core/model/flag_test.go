package model_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestFlagValues(t *testing.T) {
	for name, c := range map[string]struct {
		flag  model.Flag
		given []string
		want  string
	}{
		"off by default":       {model.Flag{}, nil, "false"},
		"on by default":        {model.Flag{Default: "true"}, nil, "true"},
		"turned on":            {model.Flag{}, []string{"1"}, "true"},
		"turned off":           {model.Flag{Default: "true"}, []string{"false"}, "false"},
		"the last text counts": {model.Flag{Type: model.TextFlag, Default: "a"}, []string{"b", "c"}, "c"},
		"a list grows":         {model.Flag{Type: model.ListFlag}, []string{"b", "c"}, "b,c"},
	} {
		value := c.flag.Value(model.DefaultValues([]model.Flag{c.flag}))
		for _, text := range c.given {
			fixtures.Expect(t, name+": the error", value.Set(text), nil)
		}
		fixtures.Expect(t, name, value.String(), c.want)
	}
}
