//go:build unix

package repair

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestMain(m *testing.M) {
	probe.Hook()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree describes everything under a folder.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err == nil {
			target, _ := os.Readlink(path)
			content, _ := os.ReadFile(path)
			found[path] = fmt.Sprintf("%s %q %q", info.Mode(), target, content)
		}
		return err
	}))
	return found
}

func wantTree(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := tree(t, dir); !maps.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func undo(t *testing.T, dir string) (*Result, error) {
	t.Setenv("OCL_ICD_VENDORS", "")
	t.Setenv("OPENCL_VENDOR_PATH", "")
	return Undo(t.Context(), probe.Options{App: dir})
}

// apply makes one repair, given as pairs of a path and its content, where "-" removes the file.
func apply(t *testing.T, dir string, pairs ...string) error {
	t.Helper()
	var r Repair
	for i := 0; i < len(pairs); i += 2 {
		content := &pairs[i+1]
		if *content == "-" {
			content = nil
		}
		r.change(filepath.Join(dir, pairs[i]), content)
	}
	j, err := openJournal(t.Context(), dir)
	must(t, err)
	defer j.close()
	return j.apply(r)
}

func TestUndoRestoresEveryKindOfFile(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.Symlink(rig.Write(t, filepath.Join(outside, "system.icd"), "libsystem.so\r\n"), filepath.Join(dir, "link.icd")))
	must(t, os.Link(rig.Write(t, filepath.Join(outside, "cached.icd"), "libcached.so\r\n"), filepath.Join(dir, "hard.icd")))
	must(t, os.Chmod(rig.Write(t, filepath.Join(dir, "private.icd"), "\xff\xfel\x00"), 0o600))
	rig.Write(t, filepath.Join(dir, "empty.icd"), "")
	before, beforeOutside := tree(t, dir), tree(t, outside)

	must(t, apply(t, dir, "link.icd", "a\n", "hard.icd", "b\n", "private.icd", "-", "empty.icd", "c\n"))
	must(t, apply(t, dir, "etc/one/x.sh", "x", "etc/two/y.icd", linkPrefix+"/nowhere", "link.icd", "again\n"))
	wantTree(t, outside, beforeOutside)
	if content, _ := os.ReadFile(filepath.Join(dir, "link.icd")); string(content) != "again\n" || !HasRepairs(dir) {
		t.Fatalf("the repair is not in force: %q", content)
	}
	result, err := undo(t, dir)
	if must(t, err); len(result.Repairs) != 2 || len(result.Findings) > 0 {
		t.Errorf("got %+v", result)
	}
	wantTree(t, dir, before)
}

func TestUndoAfterAKillInMidWrite(t *testing.T) {
	for _, left := range []string{"no file", "an empty file"} {
		dir := t.TempDir()
		file := rig.Write(t, filepath.Join(dir, "a.icd"), "old\r\n")
		before := tree(t, dir)
		must(t, apply(t, dir, "a.icd", "new\n"))
		if must(t, os.Remove(file)); left == "an empty file" {
			rig.Write(t, file, "")
		}
		_, err := undo(t, dir)
		must(t, err)
		wantTree(t, dir, before)
	}
}

func TestFailedRepairLeavesNothing(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.Symlink(outside, filepath.Join(dir, "escape")))
	rig.Write(t, filepath.Join(dir, "file"), "")
	before, beforeOutside := tree(t, dir), tree(t, outside)
	for _, path := range []string{"escape/x.icd", "../x.icd", "file/x.icd"} {
		if apply(t, dir, "new/first.icd", "a", path, "b") == nil {
			t.Errorf("%s was written", path)
		}
		wantTree(t, dir, before)
		wantTree(t, outside, beforeOutside)
	}
}

func TestUnreadableJournalIsKept(t *testing.T) {
	for content, code := range map[string]manifest.Code{
		`{"version": 2, "repairs": {}}`: manifest.CodeSchemaUnsupported, `{"version": 1, "rep`: manifest.CodePrefixUnavailable,
	} {
		dir := t.TempDir()
		rig.Write(t, filepath.Join(dir, journalName), content)
		before := tree(t, dir)
		_, err := undo(t, dir)
		if failure, ok := errors.AsType[*manifest.Error](err); !ok || failure.Findings[0].Code != code {
			t.Errorf("%s: got %v, want %s", content, err, code)
		}
		wantTree(t, dir, before)
	}
}

func TestOnlyOwnFoldersAreRepaired(t *testing.T) {
	app, mine, other := t.TempDir(), t.TempDir(), t.TempDir()
	inApp, linkedOut, alias := filepath.Join(app, "vendors"), filepath.Join(app, "out"), filepath.Join(other, "alias")
	must(t, os.Symlink(other, linkedOut))
	must(t, os.Symlink(app, alias))
	for name, c := range map[string]struct {
		app, variable string
		reads         []string
		want          repairRoot
	}{
		"the application's":       {app, "", []string{inApp}, repairRoot{app, inApp}},
		"by another name":         {alias, "", []string{inApp}, repairRoot{alias, filepath.Join(alias, "vendors")}},
		"a wheel's":               {app, "", []string{"/etc/OpenCL/vendors", inApp}, repairRoot{app, inApp}},
		"the user's, and a wheel": {app, mine, []string{mine, inApp}, repairRoot{mine, mine}},
		"another environment's":   {app, "", []string{other}, repairRoot{root: app}},
		"a link out of it":        {app, "", []string{linkedOut}, repairRoot{root: app}},
		"the system's, by --app":  {"/", "", []string{"/etc/OpenCL/vendors"}, repairRoot{root: "/"}},
		"the system's, by name":   {"", "/usr/lib", []string{"/usr/lib"}, repairRoot{}},
	} {
		m := &platforms.Machine{Env: map[string]string{"OCL_ICD_VENDORS": c.variable}, Loader: platforms.Loader{Vendors: c.reads}}
		if c.app != "" {
			m.App = &platforms.App{Dir: c.app}
		}
		if got := repairRootOf(m); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestActivationKeepsEarlierVariables(t *testing.T) {
	dir := t.TempDir()
	plan := func(set, needed map[string]string) []Repair {
		repairs, _ := Plan(&platforms.Machine{
			App: &platforms.App{Kind: platforms.AppConda, Dir: dir}, Env: set,
			Drivers: []platforms.Driver{{Library: "mesa", Env: needed}}, Devices: []platforms.Device{{Driver: "mesa"}},
		})
		return repairs
	}
	const awkward = `it's $(exit 1)`
	first := plan(nil, map[string]string{"RUSTICL_ENABLE": awkward, "LD_PRELOAD": "/lib/libstdc++.so.6"})[0]
	rig.Write(t, first.Files[0], *first.contents[0])
	second := plan(map[string]string{"RUSTICL_ENABLE": awkward, "POCL_DEVICES": "basic"}, map[string]string{"RUSTICL_FEATURES": "fp64"})[0]
	got := rig.Run(t, "env", "-i", "/bin/sh", "-c", *second.contents[0]+`echo "$RUSTICL_ENABLE|$RUSTICL_FEATURES|$LD_PRELOAD|$POCL_DEVICES"`)
	if want := awkward + "|fp64||\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The machine has changed since it was probed, so the planned repair does no good.
func TestUselessRepairIsTakenBack(t *testing.T) {
	vendors := t.TempDir()
	library := rig.FakeDriver(t, filepath.Join(t.TempDir(), "libfake.so"))
	rig.Write(t, filepath.Join(vendors, "fake.icd"), library+"\r\n")
	t.Setenv("OCL_ICD_VENDORS", vendors)
	options := probe.Options{Sysroot: t.TempDir(), Quick: true}
	m, err := probe.Run(t.Context(), options)
	must(t, err)
	before := tree(t, vendors)
	must(t, os.Remove(library))
	j, err := openJournal(t.Context(), vendors)
	must(t, err)
	result, err := j.applyPlan(m, func() (*platforms.Machine, error) { return probe.Run(t.Context(), options) })
	j.close()
	must(t, err)
	if len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Summary, "still did not show") || result.Repairs[0].Applied {
		t.Errorf("got %+v", result)
	}
	wantTree(t, vendors, before)
}
