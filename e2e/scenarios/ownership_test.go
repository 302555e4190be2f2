package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

func TestControllerIDSelectsStackSets(t *testing.T) {
	t.Parallel()
	for id, managed := range map[string]string{"": "plain", "blue": "blue"} {
		t.Run(managed, func(t *testing.T) {
			s := newScenario(t, "--controller-id="+id)
			apps := map[string]*app{
				"plain": s.create("plain"),
				"blue":  s.create("blue", controlledBy("blue")),
				"green": s.create("green", controlledBy("green")),
			}

			apps[managed].awaitServing()
			s.awaitPasses(3)

			assert.Equal(t, []string{managed + "-v1"}, s.names(t, stacks))
			for _, write := range s.daemon.API.Writes() {
				assert.True(t, strings.HasPrefix(write.Name, managed), write)
			}
		})
	}
}

func TestAnnotationHandsAStackSetOver(t *testing.T) {
	s := newScenario(t)
	blue := s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Args: []string{"--controller-id=blue"}})
	s.start(blue)
	a := s.deploy("app")
	deployment := s.deployment(t, "app-v1")
	assert.Empty(t, blue.API.Writes())

	a.underLoad(func() {
		a.update(controlledBy("blue"))
		s.awaitLastWrite() // The former owner may still have events to send.
		before := len(s.daemon.API.Writes())

		a.ship("v2")
		a.switchTo(weights{"v1": 50, "v2": 50})
		assert.Empty(t, last(40, s.daemon.API.Writes()[before:]), "writes of the former owner")
	})
	assert.Equal(t, deployment, s.deployment(t, "app-v1"))
}
