package scenarios

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// jsonObject is decoded JSON. Generated manifests are untyped, as a user's are.
type jsonObject = map[string]any

// trait is a piece of YAML from testdata/plan-traits.yaml, with the part of the manifests that it is merged into.
type trait struct{ part, text string }

var (
	traitChoice  = regexp.MustCompile(`<([^<>]*)>`)
	traitLetters = regexp.MustCompile(`@\d+`)
)

// choose makes each of a trait's choices. pick gets the choice's position and its number of values.
func (tr trait) choose(pick func(position, values int) int) trait {
	position := -1
	tr.text = traitChoice.ReplaceAllStringFunc(tr.text, func(choice string) string {
		position++
		values := strings.Split(strings.Trim(choice, "<>"), "|")
		return values[pick(position, len(values))]
	})
	return tr
}

// variants returns the trait with its plain values, and with each other value in turn.
func (tr trait) variants() []trait {
	all := []trait{tr.choose(func(int, int) int { return 0 })}
	for varied, choice := range traitChoice.FindAllString(tr.text, -1) {
		for value := range strings.Count(choice, "|") {
			all = append(all, tr.choose(func(position, _ int) int {
				if position == varied {
					return value + 1
				}
				return 0
			}))
		}
	}
	return all
}

// manifestGenerator makes manifests: first one for each variant of each trait, and then random mixtures.
type manifestGenerator struct {
	t        *testing.T
	random   *rand.Rand
	traits   []trait
	variants []trait
}

func newManifestGenerator(t *testing.T, seed uint64) *manifestGenerator {
	t.Helper()
	text, err := os.ReadFile("testdata/plan-traits.yaml")
	require.NoError(t, err)
	var parts map[string][]string
	require.NoError(t, yaml.UnmarshalStrict(text, &parts))
	g := &manifestGenerator{t: t, random: rand.New(rand.NewPCG(seed, seed))}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		for _, text := range parts[part] {
			g.traits = append(g.traits, trait{part, text})
			g.variants = append(g.variants, trait{part, text}.variants()...)
		}
	}
	return g
}

func (g *manifestGenerator) oneOf(values ...string) string { return values[g.random.IntN(len(values))] }

// mixture returns up to three traits, with plain values for most of their choices.
func (g *manifestGenerator) mixture() []trait {
	traits := make([]trait, 1+g.random.IntN(3))
	for i := range traits {
		traits[i] = g.traits[g.random.IntN(len(g.traits))].choose(func(_, values int) int {
			return g.random.IntN(values) * g.random.IntN(2)
		})
	}
	return traits
}

// generatedCase is the manifests of one file.
type generatedCase struct {
	name    string
	objects []jsonObject
}

func (g *manifestGenerator) generate(number int) generatedCase {
	traits := g.mixture()
	if number < len(g.variants) {
		traits = g.variants[number : number+1]
	}
	d := draft{t: g.t, name: fmt.Sprintf("n%04d", number), traits: traits}
	pods := d.with(d.parse(plainPods), "template", "%s")
	pods = d.with(pods, "pod", "spec: %s")
	pods = d.with(pods, "container", "spec: {containers: [%s]}")

	owner := g.oneOf("Deployment", "Deployment", "CloneSet", "workers", "leader", "arm", "job")
	switch {
	case d.mentions("job", ""):
		owner = "job"
	case d.mentions("application", "group:"):
		owner = "workers"
	case d.mentions("application", "strategy:"):
		owner = "Deployment"
	case d.mentions("application", "CloneSet") || d.mentions("application", "cloneSet:"):
		owner = "CloneSet"
	case d.mentions("application", "") || d.mentions("set", ""):
		owner = g.oneOf("Deployment", "Deployment", "CloneSet", "workers")
	}
	if owner == "arm" || owner == "job" {
		return generatedCase{d.name, d.experiment(owner, pods)}
	}
	routing := g.oneOf(plainRoutings...)
	if d.mentions("set", "backendPort") {
		routing = "{}"
	}
	return generatedCase{d.name, []jsonObject{d.stackSet(owner, routing, pods)}}
}

const plainPods = "spec: {containers: [{name: app, image: app, ports: [{containerPort: 8080}]}]}"

var plainRoutings = []string{
	"{}",
	"externalIngress: {backendPort: 8080}",
	"ingress: {hosts: [NAME.example.org], backendPort: 8080}",
	"routegroup: {hosts: [NAME.example.org], backendPort: 8080, routes: [{pathSubtree: /}]}",
	"httpRoute: {hostnames: [NAME.example.org], backendPort: 8080, parentRefs: [{name: public}]}",
}

// draft is a case in the making.
type draft struct {
	t      *testing.T
	name   string
	traits []trait
}

func (d draft) mentions(part, text string) bool {
	return slices.ContainsFunc(d.traits, func(tr trait) bool { return tr.part == part && strings.Contains(tr.text, text) })
}

func (d draft) parse(text string) jsonObject {
	text = traitLetters.ReplaceAllStringFunc(strings.ReplaceAll(text, "NAME", d.name), func(letters string) string {
		count, _ := strconv.Atoi(letters[1:])
		return strings.Repeat("x", count)
	})
	var parsed jsonObject
	require.NoError(d.t, yaml.Unmarshal([]byte(text), &parsed), text)
	return parsed
}

// with merges the traits of a part into an object, at the place that a format gives them.
func (d draft) with(base jsonObject, part, place string) jsonObject {
	for _, tr := range d.traits {
		if tr.part != part {
			continue
		}
		text := tr.text
		if !strings.HasPrefix(text, "{") {
			text = "{" + text + "}"
		}
		mergeJSON(base, d.parse(fmt.Sprintf(place, text)))
	}
	return base
}

func (d draft) manifest(kind string, spec jsonObject) jsonObject {
	metadata := jsonObject{"name": d.name, "labels": jsonObject{"application": "shop"}}
	return jsonObject{"apiVersion": "zalando.org/v1", "kind": kind, "metadata": metadata, "spec": spec}
}

func (d draft) stackSet(owner, routing string, pods jsonObject) jsonObject {
	application := jsonObject{"version": "v1", "podTemplate": pods}
	switch owner {
	case "workers":
		application["group"] = jsonObject{"size": 2}
	case "leader":
		application["group"] = jsonObject{"size": 2, "leaderTemplate": pods}
		application["podTemplate"] = d.parse(plainPods)
	default:
		application["workload"] = owner
	}
	spec := d.parse(routing)
	spec["stackLifecycle"] = jsonObject{}
	spec["stackTemplate"] = jsonObject{"spec": d.with(application, "application", "%s")}
	return d.with(d.manifest("StackSet", spec), "set", "%s")
}

func (d draft) experiment(owner string, pods jsonObject) []jsonObject {
	if owner == "arm" {
		arms := []any{jsonObject{"name": "a", "podTemplate": pods}}
		return []jsonObject{d.manifest("StackExperiment", jsonObject{"arms": arms, "duration": "1m"})}
	}
	metric := jsonObject{"name": "test", "job": d.with(jsonObject{"template": pods}, "job", "%s")}
	return []jsonObject{
		d.manifest("StackAnalysisTemplate", jsonObject{"metrics": []any{metric}}),
		d.manifest("StackExperiment", d.parse("analysis: [{template: NAME}]")),
	}
}

// mergeJSON lays a patch over a value, in place. Lists are merged by position, and get the patch's length.
func mergeJSON(base, patch any) any {
	switch patch := patch.(type) {
	case jsonObject:
		fields, isObject := base.(jsonObject)
		if !isObject {
			return patch
		}
		for name, value := range patch {
			fields[name] = mergeJSON(fields[name], value)
		}
		return fields
	case []any:
		items, _ := base.([]any)
		for i := range min(len(items), len(patch)) {
			patch[i] = mergeJSON(items[i], patch[i])
		}
	}
	return patch
}
