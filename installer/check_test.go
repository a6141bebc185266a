package installer

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

func TestCheckAnswersAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0", "opencl: {device: gpu}")
	w.Machine = machineWith(manifest.CPU)
	_, err := w.try("check", "alpha")
	if failure, refused := errors.AsType[*resolver.Failure](err); !refused || failure.Kind != resolver.KindMachine {
		t.Errorf("with no GPU: got %v", err)
	}
	if got := summaries(w.must("check").Findings); !strings.Contains(got, "not-found: Nothing is installed") {
		t.Errorf("an empty prefix passed for a working one: %q", got)
	}
	w.Machine = machineWith(manifest.GPU)
	if plan := w.must("check", "alpha").Plan; plan.Status != resolver.Ready || plan.Device != "some-gpu" {
		t.Errorf("with a GPU: got %+v", plan)
	}
	w.unchanged("", filepath.Dir(w.Prefix))

	w.must("install", "alpha")
	w.Machine = machineWith(manifest.CPU)
	if plan := w.must("check").Plan; plan.Status != resolver.Failed {
		t.Errorf("after the GPU has gone: got %+v", plan)
	}
}

func TestSurveyJudgesEachPluginAloneOnEachMachine(t *testing.T) {
	w := newWorld(t)
	w.publishTwoBuilds("alpha 1.0.0")
	beta := w.publish("beta 1.0.0", "opencl: {device: gpu}")
	machines := []*platforms.Machine{machineWith(manifest.GPU), machineWith()}
	options := Options{Settings: Settings{Indexes: w.Indexes}}
	rows, err := w.open().Survey(t.Context(), Question{Plugins: []string{beta, "alpha"}}, machines, options)
	noError(t, err)
	got := mapped(slices.Concat(rows...), func(b check.Brief) string { return b.Name + " " + string(b.Status) })
	if want := []string{"beta ready", "alpha ready", "beta failed", "alpha degraded"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := w.open().Survey(t.Context(), Question{Plugins: []string{"gamma"}}, machines, options); err == nil {
		t.Error("an unknown plugin got a table")
	}
}

func TestEnvironmentHasThePathsAndTheChoice(t *testing.T) {
	w := newWorld(t)
	w.publish("core 1.0.0")
	w.publish("alpha 1.0.0", "requires: {core: '*'}")
	w.must("install", "alpha")
	w.must("use", "none")
	before := snapshot(t, w.Prefix)
	environment, _, err := w.open().Environment(t.Context(), "", Options{})
	noError(t, err)
	want := slices.Concat(w.pkg("alpha").Paths.Bin, w.pkg("core").Paths.Bin, filepath.SplitList(os.Getenv("PATH")))
	if got := filepath.SplitList(environment.Variables["PATH"]); !slices.Equal(got, want) {
		t.Errorf("PATH is %q, want %q", got, want)
	}
	if got := environment.Variables["CLRESOLVE_DEVICE"]; got != "none" || environment.Machine != nil {
		t.Errorf("OpenCL is off, yet the device is %q and the machine %v", got, environment.Machine)
	}
	if _, _, err := w.open().Environment(t.Context(), "absent", Options{}); codeOf(err) != manifest.CodeNotFound {
		t.Errorf("for a plugin that is not installed: got %v", err)
	}
	w.unchanged(before, w.Prefix)
}
