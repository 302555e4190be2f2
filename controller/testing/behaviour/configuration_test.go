package behaviour_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func withConfiguration(items string) sim.Option { return template("configurationResources: " + items) }

func TestInlineConfigMap(t *testing.T) {
	inline := withConfiguration(`[{configMap: {name: app-v1-settings, data: {colour: blue}}}]`)
	t.Run("is created for the Stack", func(t *testing.T) {
		f := newFixture(t)
		wantOrder(t,
			f.sentDuring(func() { f.create(inline) }),
			"create ConfigMap app-v1-settings",
			"create Deployment app-v1",
		)
		made := get[*corev1.ConfigMap](f, "app-v1-settings")
		wantEqual(t, "data", made.Data, map[string]string{"colour": "blue"})
		f.wantMadeForV1(made, nil)
	})
	t.Run("leaves a user's alone", func(t *testing.T) {
		f := newFixture(t)
		f.Put(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "app-v1-settings"}, Data: map[string]string{"colour": "red"},
		})
		before := get[*corev1.ConfigMap](f, "app-v1-settings")
		f.create(inline)
		wantEqual(t, "the ConfigMap", get[*corev1.ConfigMap](f, "app-v1-settings"), before)
		f.wantHealthy(f.stack("v1"))
	})
}

func TestConfigurationIsNamedAfterItsStack(t *testing.T) {
	for name, accepted := range map[string]bool{
		"app-v1": true, "app-v1-config": true, "app-v1.config": true,
		"app-v10-config": false, "app-v1config": false, "config": false,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}})
			f.create(withConfiguration(`[{configMapRef: {name: ` + name + `}}]`))
			f.wantExists(model.KindStack, "app-v1", accepted)
			wantEqual(t, "whether it is adopted", get[*corev1.ConfigMap](f, name).OwnerReferences != nil, accepted)
			if !accepted {
				f.wantStalled(f.set(), v1.ReasonInvalidSpec, "configurationResources[0]", name)
			}
		})
	}
}

func TestAReferencedSecretIsAdoptedUnread(t *testing.T) {
	f := newFixture(t)
	data := map[string][]byte{"key": []byte("hidden")}
	f.Put(&corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
		Name:        "app-v1-keys",
		Labels:      map[string]string{"application": "theirs"},
		Annotations: map[string]string{"copy": "hidden"},
	}})
	f.create(withConfiguration(`[{secretRef: {name: app-v1-keys}}]`))

	secret := get[*corev1.Secret](f, "app-v1-keys")
	wantEqual(t, "data", secret.Data, data)
	wantEqual(t, "owners", secret.OwnerReferences, []metav1.OwnerReference{model.Reference(f.stack("v1"))})
	wantEqual(t, "labels", secret.Labels,
		map[string]string{"application": "theirs", "stackset": "app", "stack-version": "v1"})
	wantEqual(t, "annotations", secret.Annotations, map[string]string{"copy": "hidden", keyGeneration: "1"})

	held := f.Container(f.set()).Stacks[0].Owned.Get(model.KindSecret, "app-v1-keys")
	if _, bare := held.(*model.Stub); !bare || strings.Contains(string(change.Encode(held)), "hidden") {
		t.Errorf("the controller holds %+v, want metadata with no copy of the data", held)
	}
}

func TestConfigurationOfAnotherOwnerIsRefused(t *testing.T) {
	f := deploy(t)
	f.Put(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:            "app-v2-config",
			OwnerReferences: []metav1.OwnerReference{model.Reference(f.stack("v1"))},
		},
	})
	f.change(sim.Version("v2"), withConfiguration(`[{configMapRef: {name: app-v2-config}}]`))
	f.wantStalled(f.stack("v2"), v1.ReasonNameTaken, "app-v2-config")
	f.wantAll(deployment.KindDeployment, "app-v1")
}

func TestPlatformCredentialsSet(t *testing.T) {
	credentials := withConfiguration(
		`[{platformCredentialsSet: {name: app-v1-tokens, tokens: {full: {privileges: [read, write]}}}}]`,
	)
	t.Run("is created, and outlives its item", func(t *testing.T) {
		f := deploy(t, credentials)
		made := get[*v1.PlatformCredentialsSet](f, "app-v1-tokens")
		f.wantMadeForV1(made, nil)
		wantEqual(t, "spec", made.Spec, fromYAML[v1.PlatformCredentialsSet](t,
			`spec: {application: app, token_version: v2, tokens: {full: {privileges: [read, write]}}}`).Spec)

		edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.ConfigurationResources = nil })
		f.wantAll(model.KindCredentials, "app-v1-tokens")
	})
	for word, options := range map[string][]sim.Option{
		"tokens":      {withConfiguration(`[{platformCredentialsSet: {name: app-v1-tokens}}]`)},
		"application": {credentials, func(set *v1.StackSet) { set.Labels = nil }},
	} {
		t.Run("needs "+word, func(t *testing.T) {
			f := deploy(t, options...)
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, word)
			f.makeStackByHand()
			f.wantAll(model.KindCredentials)
			f.wantWarning("app-v1", "FailedManagePlatformCredentialsSet", word)
		})
	}
}
