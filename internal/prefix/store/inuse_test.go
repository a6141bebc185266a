package store

import (
	"slices"
	"testing"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/native"
)

func TestADriverBehindTheFilterIsInUse(t *testing.T) {
	const driver = "/prefix/packages/soft-1/lib/libsoft.so"
	variables := environ.Env{}.With(native.Rule{Exclusive: true, Device: native.Device{Driver: driver, Ordinal: 1}}.Variables())
	if got := pathsIn(variables[0]); !slices.Contains(got, driver) {
		t.Errorf("%q names %q", variables, got)
	}
}
