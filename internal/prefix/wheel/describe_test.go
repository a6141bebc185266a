//go:build unix

package wheel

import (
	"path/filepath"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

// Python 3.7 and older have no importlib.metadata, so this hides it from a current one.
func TestDescribeWithoutImportlibMetadata(t *testing.T) {
	venv := t.TempDir()
	rig.Run(t, "python3", "-m", "venv", "--without-pip", venv)
	site := rig.File(t, filepath.Join(venv, "lib", "python*", "site-packages"))
	rig.Write(t, filepath.Join(site, "old.pth"), "import sys; sys.modules['importlib.metadata'] = None\n")
	rig.Write(t, filepath.Join(site, "some_name-1.2.dist-info", "METADATA"), "")
	rig.Write(t, filepath.Join(site, "egg-3.4-py3.7.egg-info"), "")
	env, err := Describe(t.Context(), filepath.Join(venv, "bin", "python"))
	if err != nil || env.Distributions["some_name"] != "1.2" || env.Distributions["egg"] != "3.4" {
		t.Errorf("got %+v, %v", env, err)
	}
}
