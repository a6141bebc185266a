package launch

import (
	"path/filepath"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

func TestProtectedProgramsLoseTheLibraryPath(t *testing.T) {
	script := func(line string) string { return rig.Write(t, filepath.Join(t.TempDir(), "start"), line) }
	e := &Environment{Variables: map[string]string{"DYLD_LIBRARY_PATH": "/plugins/lib"}}
	for program, want := range map[string]int{
		"/bin/sh": 1, script("#! /usr/bin/env python\n"): 1, "/usr/local/bin/absent": 0,
		script("#!/opt/conda/bin/python\n"): 0, script("#!"): 0,
	} {
		if got := e.protectionCaveats(program); len(got) != want {
			t.Errorf("%s: got %v", program, got)
		}
	}
	if got := new(Environment).protectionCaveats("/bin/sh"); got != nil {
		t.Errorf("with no library path: got %v", got)
	}
}
