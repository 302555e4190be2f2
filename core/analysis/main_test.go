package analysis

import (
	"testing"

	"github.com/stackshift-io/stackshift/core/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Run(m, 300) }
