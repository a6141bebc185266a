package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// folders is a real conda environment beside a folder that plays the system's vendors folder.
type folders struct {
	*testing.T
	root, app, system string
}

func (f folders) vendors() string { return filepath.Join(f.app, "etc", "OpenCL", "vendors") }

func (f folders) shell(command string, variables ...string) string {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = f.root, slices.Concat(variables, []string{"HOME=" + f.root, "PATH=" + filepath.Dir(program()) + ":" + os.Getenv("PATH")})
	output, _ := cmd.Output()
	return string(output)
}

// working returns the drivers that the environment's clinfo shows, and those that the system's does.
func (f folders) working() (seen []string) {
	for who, listing := range map[string]string{
		"the environment": f.shell("env/bin/clinfo -l"), "the system": f.shell("clinfo -l", "OCL_ICD_VENDORS="+f.system),
	} {
		for _, driver := range []string{"alpha", "beta"} {
			if strings.Contains(listing, driver) {
				seen = append(seen, who+" sees "+driver)
			}
		}
	}
	return seen
}

// layOut fills both folders with entries: good, malformed and dangling ones, links either way, and ours.
func (f folders) layOut(r *rand.Rand, libraries []string) {
	for _, dir := range []string{f.vendors(), f.system} {
		_ = os.RemoveAll(dir)
		_ = os.MkdirAll(dir, 0o755)
	}
	_ = os.Remove(filepath.Join(f.app, ".clresolve-fix.json"))
	var files []string
	for i := range 3 + r.IntN(3) {
		name := fmt.Sprintf("%c%d.icd", 'a'+r.IntN(26), i)
		file := []string{filepath.Join(f.system, name), filepath.Join(f.vendors(), name), filepath.Join(f.vendors(), "clresolve-"+name)}[r.IntN(3)]
		if files != nil && r.IntN(3) == 0 {
			_ = os.Symlink(files[r.IntN(len(files))], file)
			continue
		}
		rig.Write(f, file, libraries[r.IntN(len(libraries))]+[]string{"\n", "\n", "\n", "\r\n"}[r.IntN(4)])
		if !strings.Contains(file, "clresolve-"+name) { // Nobody links to a file of ours.
			files = append(files, file)
		}
	}
	if r.IntN(4) > 0 {
		_ = os.Symlink(f.system, filepath.Join(f.vendors(), []string{"ocl-icd-system", "linked"}[r.IntN(2)]))
	}
}

func TestAdviceAndRepairsDoNoHarmInRealFolders(t *testing.T) {
	rig.Tool(t, "clinfo")
	f := folders{T: t, root: t.TempDir()}
	f.app, f.system = filepath.Join(f.root, "env"), filepath.Join(f.root, "system")
	rig.Run(t, rig.Tool(t, "micromamba"), "create", "-qy", "-p", f.app, "-c", "conda-forge", "ocl-icd", "clinfo")
	libraries := []string{filepath.Join(f.root, "libgone.so")}
	for _, name := range []string{"alpha", "beta"} {
		library := rig.FakeDriver(t, filepath.Join(f.root, "lib"+name+".so"), "platform="+name)
		libraries = append(libraries, library, library)
	}
	carriedOut := 0
	for seed := range uint64(24) {
		f.layOut(rand.New(rand.NewPCG(seed, 0)), libraries)
		var answer report.Report
		if err := json.Unmarshal([]byte(f.shell("clresolve check --quick --app env --json")), &answer); err != nil {
			t.Fatal(err)
		}
		steps := []string{"clresolve fix --quick --app env --yes"}
		for _, finding := range answer.Findings {
			if len(finding.Fixes) > 0 && slices.Contains([]manifest.FixKind{manifest.FixRemoveEntry, manifest.FixRegisterDriver}, finding.Fixes[0].Kind) {
				var step string
				for _, command := range finding.Fixes[0].Commands {
					step += strings.ReplaceAll(command.String(), "sudo ", "") + "\n"
				}
				steps = append(steps, step)
			}
		}
		for _, step := range steps {
			if strings.Contains(step, " /etc/") || strings.HasPrefix(step, "rm ") && !strings.Contains(step, "/clresolve-") {
				t.Fatalf("seed %d advises %s", seed, step)
			}
			f.layOut(rand.New(rand.NewPCG(seed, 0)), libraries)
			before := f.working()
			f.shell(step)
			after := f.working()
			if i := slices.IndexFunc(before, func(fact string) bool { return !slices.Contains(after, fact) }); i >= 0 {
				t.Errorf("seed %d: after %s it is no longer true that %s", seed, step, before[i])
			}
			carriedOut++
		}
	}
	if carriedOut < 45 {
		t.Errorf("only %d steps were carried out", carriedOut)
	}
}
