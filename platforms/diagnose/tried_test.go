package diagnose_test

import (
	"slices"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

func TestOnlyTheSameExperimentVerifiesAFix(t *testing.T) {
	changes := map[string]func(*platforms.Experiment){
		"it failed": func(e *platforms.Experiment) { e.Helped = false },
		"it tried something else": func(e *platforms.Experiment) {
			e.Drivers, e.Env = []string{"/opt/libother.so"}, map[string]string{"OTHER": "1"}
		},
	}
	verified := func(m *platforms.Machine, words string) bool {
		return slices.ContainsFunc(diagnose.Explain(m, needs(words)).Findings, func(f manifest.Finding) bool {
			return slices.ContainsFunc(f.Fixes, func(fix manifest.Fix) bool { return fix.Confidence == manifest.Verified })
		})
	}
	checked := 0
	for _, s := range scenarios() {
		if !verified(build(s.machine), s.needs) {
			continue
		}
		checked++
		for name, change := range changes {
			m := build(s.machine)
			for i := range m.Experiments {
				change(&m.Experiments[i])
			}
			if verified(m, s.needs) {
				t.Errorf("%s: a fix is verified by an experiment, although %s", s.name, name)
			}
		}
	}
	if checked == 0 {
		t.Error("no scenario has a verified fix")
	}
}
