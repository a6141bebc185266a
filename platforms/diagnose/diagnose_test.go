package diagnose_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/machinefile/clinfo"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/testdata/rig"
)

func scenarios() []scenario {
	return slices.Concat(fieldScenarios, cardScenarios, softwareScenarios, reachScenarios, wholeMachineScenarios(), sourceScenarios())
}

var kernelWork = regexp.MustCompile(`nvidia-driver|akmod|dkms|modprobe`)

var masks = regexp.MustCompile(`_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK`)

var someNeeds = []string{"", "gpu", "cpu", "double", "gpu double 1.2", "2.0", "3.0 double", "3.1", "no-clover", "loader=3.0", "bundled"}

func TestScenarios(t *testing.T) {
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			report := diagnose.Explain(build(s.machine), needs(s.needs))
			lead, advice := "", ""
			for _, f := range report.Findings {
				if lead == "" && f.Severity != manifest.SeverityNote {
					lead = string(f.Severity) + " " + string(f.Code)
				}
				for _, fix := range f.Fixes {
					advice += showFix(fix)
				}
			}
			if lead != s.lead {
				t.Errorf("leads with %q, want %q", lead, s.lead)
			}
			if s.fix != "" && (len(report.Fixes) == 0 || !strings.Contains(showFix(report.Fixes[0]), s.fix)) {
				t.Errorf("the first fix lacks %q", s.fix)
			}
			for wrong := range strings.SplitSeq(s.never, ",") {
				if wrong != "" && strings.Contains(advice, wrong) {
					t.Errorf("the advice holds %q", wrong)
				}
			}
			rig.Golden(t, rig.Testdata("diagnoses", s.name+".txt"), "Needs: "+needsWords(s.needs)+"\n"+show(report))
		})
	}
}

func needsWords(words string) string {
	if words == "" {
		return "any device"
	}
	return words
}

// checkLaws holds a report to what is true of every diagnosis.
func checkLaws(t *testing.T, name string, m *platforms.Machine, words string) {
	t.Helper()
	before, n := must(json.Marshal(m)), needs(words)
	report := diagnose.Explain(m, n)
	text := show(report)
	fail := func(law string) { t.Errorf("%s, needing %q: %s\n%s", name, words, law, text) }
	if string(before) != string(must(json.Marshal(m))) || text != show(diagnose.Explain(m, n)) {
		fail("the diagnosis is not pure")
	}
	failed := slices.ContainsFunc(report.Findings, func(f manifest.Finding) bool { return f.Severity == manifest.SeverityError })
	if n == nil {
		n = &manifest.Needs{}
	}
	works := slices.ContainsFunc(m.Devices, func(d platforms.Device) bool {
		fit := d.Meets(n)
		return d.Usable() && m.Sees(&d, n) && !d.Simulator() && fit.OK() && !fit.Switched
	})
	if failed == works && !strings.Contains(words, "loader") && (n.Loader.Bundled || !m.Loader.Absent()) {
		fail("there must be an error exactly when no visible device fits")
	}
	if failed && (len(report.Causes) == 0 || len(report.Fixes) == 0) {
		fail("a failure needs a cause and a fix")
	}
	if !m.Hardware.Scanned && strings.Contains(text, "has no GPU") {
		fail("hardware that was not scanned is called absent")
	}
	for _, fix := range report.Fixes {
		commands := fmt.Sprint(fix.Commands)
		switch {
		case fix.Confidence == manifest.Unconfirmed && !strings.Contains(fix.Summary, "unconfirmed"):
			fail("unconfirmed advice does not say so")
		case strings.HasPrefix(words, "gpu") && strings.Contains(fix.Summary, "on the CPU"):
			fail("a CPU runtime is offered where a GPU is needed")
		case (m.System.WSL2 || m.System.Container != "") && kernelWork.MatchString(commands):
			fail("a kernel driver is advised where none can be installed")
		case m.System.Scheduler != "" && masks.MatchString(fmt.Sprint(commands, fix.Env)):
			fail("a job's mask is changed")
		case m.OS == "windows" && strings.Contains(commands, "sudo"):
			fail("sudo is advised on Windows")
		}
	}
}

func TestLawsHoldForEveryNeedAndSystem(t *testing.T) {
	changes := []part{all(), docker, conda, noLoader, inJob("Slurm"), distro("alpine", "3.22"), distro("nixos", ""), distro("", ""),
		func(m *platforms.Machine) { m.Hardware = platforms.Hardware{} },
		func(m *platforms.Machine) { m.System.WSL2 = true },
		func(m *platforms.Machine) { m.System.Sandbox = "flatpak" },
		func(m *platforms.Machine) { m.OS = "" },
	}
	for _, s := range scenarios() {
		for _, change := range changes {
			for _, words := range someNeeds {
				if m := build(s.machine, change); !t.Failed() && (m.OS == "linux" || m.System.Sandbox == "") {
					checkLaws(t, s.name, m, words)
				}
			}
		}
	}
}

func TestLawsHoldForPastedClinfo(t *testing.T) {
	for _, file := range must(filepath.Glob(filepath.Join(rig.Shared(t, "clinfo"), "*.txt"))) {
		m := must(clinfo.Parse(must(os.ReadFile(file))))
		for _, words := range someNeeds {
			checkLaws(t, filepath.Base(file), m, words)
		}
	}
}

func TestCommandsKeepPathsAsText(t *testing.T) {
	shell, dir := rig.Tool(t, "sh"), t.TempDir()
	file := rig.Write(t, filepath.Join(dir, "it's $(touch planted) `touch planted`.icd"), "stale\n")
	const lib = "/opt/a b/$(touch planted)/lib'x.so"
	m := build(library(lib, ""), device(manifest.CPU, "X", "X", "", "3.0", true), unseen,
		entry(platforms.Entry{Route: platforms.RouteFile, Source: file, Name: "stale", FoundAt: lib, Read: true}))
	m.App = &platforms.App{Kind: platforms.AppBundle, Dir: dir}
	command := exec.Command(shell, "-c", diagnose.Explain(m, nil).Fixes[0].Commands[0].String())
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if got := string(must(os.ReadFile(file))); got != lib+"\n" || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("the entry holds %q, and the folder %v", got, must(os.ReadDir(dir)))
	}
}

func TestKnownBad(t *testing.T) {
	arcOn := func(kernel string) part {
		return all(neo("Intel(R) Arc(TM) A770 Graphics"), func(m *platforms.Machine) { m.System.Kernel = kernel })
	}
	release := func(version string) part { return lastDevice(func(d *platforms.Device) { d.DriverVersion = version }) }
	for i, c := range []struct {
		machine part
		want    bool
	}{
		{clover, true}, {pocl, false}, {all(pocl, release("1.4")), true}, {all(pocl, release("3.1+debian")), false},
		{arcOn("6.8.0-31-generic"), true}, {arcOn("6.10.2"), false}, {arcOn(""), false},
	} {
		if m := build(c.machine); diagnose.KnownBad(m, &m.Devices[0]) != c.want {
			t.Errorf("case %d: want %v", i, c.want)
		}
	}
}

func BenchmarkExplainHealthy(b *testing.B) {
	m := build(debian12, idleMesa, idleNEO, pocl, rtx3060, nvidia("580.1"), cuda)
	for b.Loop() {
		diagnose.Explain(m, nil)
	}
}
