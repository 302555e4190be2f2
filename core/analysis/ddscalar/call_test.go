package ddscalar_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis/ddscalar"
	"github.com/stackshift-io/stackshift/core/model"
)

func columns(list string) string {
	return `{"data": {"type": "scalar_response", "attributes": {"columns": [` + list + `]}}}`
}

func numbers(list string) string { return `{"name": "a", "type": "number", "values": [` + list + `]}` }

func besideErrors(errors, body string) string { return `{"errors": ` + errors + `, ` + body[1:] }

func TestNumbersAndALackOfDataAreDecoded(t *testing.T) {
	const groups = `{"name": "pod", "type": "group", "values": [["a"], ["b"], ["c"]]}`
	for body, want := range map[string][]any{
		columns(numbers("0.5")):                       {0.5},
		columns(numbers("0")):                         {0.0},
		columns(groups + "," + numbers("1, null, 3")): {1.0, 3.0},
		columns(numbers("1, 2, 3") + "," + groups):    {1.0, 2.0, 3.0},
		besideErrors(`""`, columns(numbers("1"))):     {1.0},
		besideErrors(`[]`, columns(numbers("1"))):     {1.0},
		besideErrors(`null`, columns(numbers("1"))):   {1.0},
		columns(""):              nil,
		columns(numbers("")):     nil,
		columns(numbers("null")): nil,
		columns(`{"type": "number", "values": null}`): nil,
		`{"data": {"attributes": {"columns": null}}}`: nil,
	} {
		got, err := ddscalar.Call{}.Decode(model.HTTPReply{Status: 200, Body: []byte(body)})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v and %v, want %v", body, got, err, want)
		}
	}
}

func TestAnErrorIsNeverALackOfData(t *testing.T) {
	const inside, foreign = "reports an error in its reply", "is not one of Datadog's"
	for _, c := range []struct {
		status      int
		body, words string
	}{
		{200, besideErrors(`"timeout"`, columns("")), inside},
		{200, besideErrors(`["timeout"]`, columns(numbers("0"))), inside},
		{200, `{"errors": [{"detail": "timeout"}]}`, inside},
		{200, `{}`, foreign},
		{200, `<html>`, foreign},
		{200, `{"status": "success", "data": {"resultType": "vector", "result": []}}`, foreign},
		{200, columns(numbers(`"1"`)), foreign},
		{200, columns(`{"type": "other", "values": [1]}`), foreign},
		{200, columns(numbers("1") + "," + numbers("2")), "several columns"},
		{200, columns(numbers(strings.Repeat("0,", model.MaxValues) + "0")), "more than 1000 values"},
		{400, "", "refused the query"},
		{403, "", "DD-APPLICATION-KEY"},
		{502, columns(numbers("0")), "HTTP 502"},
	} {
		_, err := ddscalar.Call{}.Decode(model.HTTPReply{Status: c.status, Body: []byte(c.body)})
		analysistest.WantError(t, c.body, err, c.words)
	}
}
