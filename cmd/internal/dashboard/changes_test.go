package dashboard

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachChangeSaysWhereItIs(t *testing.T) {
	const before = `podTemplate:
  spec:
    containers:
    - env:
      - name: A
        value: "1"
      image: shop:1
      name: app
      ports:
      - containerPort: 80
      resources:
        limits:
          cpu: "1"
          memory: 1Gi
    restartPolicy: Always
    serviceAccountName: shop
replicas: 2
`
	tests := []struct {
		name  string
		edits []string
		want  []string
	}{
		{"none", nil, nil},
		{"an image", []string{"shop:1", "shop:2"}, []string{"spec.podTemplate.spec.containers"}},
		{"a new first line", []string{"podTemplate:", "group: {}\npodTemplate:"}, []string{"spec"}},
		{"a new last line", []string{"replicas: 2\n", "replicas: 2\nservice: {}\n"}, []string{"spec"}},
		{
			"two that are far apart", []string{`value: "1"`, `value: "2"`, "replicas: 2", "replicas: 3"},
			[]string{"spec.podTemplate.spec.containers.env", "spec"},
		},
	}
	for _, test := range tests {
		hunks, err := compare(before, strings.NewReplacer(test.edits...).Replace(before))
		var places []string
		for _, h := range hunks {
			places = append(places, h.Place)
		}
		if diff := cmp.Diff(test.want, places); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", test.name, err, diff)
		}
	}
}
