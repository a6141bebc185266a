//go:build unix

package conda

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

func TestFindLooksInTheApplicationsBase(t *testing.T) {
	for _, name := range []string{"PATH", "MAMBA_EXE", "CONDA_EXE"} {
		t.Setenv(name, "")
	}
	base := t.TempDir()
	app := filepath.Join(base, "envs", "napari")
	if tool, err := FindTool(app); err == nil {
		t.Fatalf("found %s", tool)
	}
	want := rig.Write(t, filepath.Join(base, "_conda"), "")
	if err := os.Chmod(want, 0o755); err != nil {
		t.Fatal(err)
	}
	if tool, err := FindTool(app); tool != want {
		t.Errorf("got %q, %v", tool, err)
	}
}

func TestFileName(t *testing.T) {
	for location, want := range map[string]string{
		"https://example.org/linux-64/x264-1%21164-0.conda?token=1": "x264-1!164-0.conda",
		`pkgs\zstd-1.5-0.tar.bz2`:                                   "zstd-1.5-0.tar.bz2",
		"https://example.org/a/b.tar.gz":                            "",
	} {
		if got, err := FileName(location); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", location, got, err)
		}
	}
}

func TestOwnPrefersTheToolThatLastChangedTheEnvironment(t *testing.T) {
	dir, app := filepath.Join(t.TempDir(), "my tools"), t.TempDir()
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if err := os.Chmod(rig.Write(t, filepath.Join(dir, name), ""), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	for history, want := range map[string]string{
		"": "micromamba",
		"# cmd: micromamba create -p x\n# cmd: " + dir + "/conda install -p /opt/mamba numpy\n": "conda",
		"# cmd: /gone/bin/mamba create -p x\r\n":                                                "mamba",
		"# cmd: /bin/sh install\n":                                                              "micromamba",
	} {
		rig.Write(t, filepath.Join(app, "conda-meta", "history"), history)
		if tool, err := FindUserTool(app); tool != filepath.Join(dir, want) {
			t.Errorf("%q: got %q, %v", history, tool, err)
		}
	}
}
