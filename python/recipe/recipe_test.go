// Package recipe_test builds the conda packages and the bundle example. It is a package of its own so that
// go test gives it a time limit of its own.
package recipe_test

import (
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

func TestRecipeAndBundle(t *testing.T) {
	rig.Tool(t, "micromamba")
	rig.Pytest(t, "packaging")
}
