// Package python_test has go test run the Python tests.
package python_test

import (
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

func TestPython(t *testing.T) {
	rig.Pytest(t, "not packaging")
}
