package ddscalar_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/seeded"
)

func TestMain(m *testing.M) { seeded.Run(m, 300) }
