package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Verdict is how one plugin fares on one machine: with a Plan, or with the reason why there is none.
type Verdict struct {
	Plugin  string
	Plan    *resolver.Plan
	Failure error
}

// Survey resolves each plugin by itself on each machine, and returns a row of verdicts for each machine.
// Installed plugins are judged with all their builds. If a plugin could run on no machine whatever, that is the error.
func (p *Prefix) Survey(ctx context.Context, question Question, machines []*platforms.Machine, options Options) (rows [][]Verdict, err error) {
	_, err = p.do(ctx, options, func(j *job) error {
		whole, err := j.sortSubjects(ctx, question)
		if err != nil {
			return err
		}
		if question.isAboutInstalled() && len(j.live.Entries) > 0 {
			whole.Given = j.result.State.manifests()
		}
		names := slices.Concat(mapped(whole.Given, func(m *manifest.Manifest) string { return m.Name }),
			mapped(whole.Wants, func(w manifest.Requirement) string { return w.Name }))
		given, err := manifest.NewIndex(slices.DeleteFunc(slices.Clone(whole.Given), func(m *manifest.Manifest) bool { return m.Name == "" })...)
		if err != nil {
			return err
		}
		rows = make([][]Verdict, len(machines))
		for column, name := range names {
			// The other manifests stay at hand as dependencies.
			alone := resolver.Request{Index: manifest.Layer(given, whole.Index), Hosts: whole.Hosts, WithRuntime: whole.WithRuntime, Prereleases: whole.Prereleases}
			if column < len(whole.Given) {
				alone.Given = whole.Given[column : column+1]
			} else {
				alone.Wants = whole.Wants[column-len(whole.Given):][:1]
			}
			if _, err := resolver.Resolve(alone); err != nil {
				return err
			}
			for row, machine := range machines {
				alone.Machine = machine
				plan, failure := resolver.Resolve(alone)
				rows[row] = append(rows[row], Verdict{name, plan, failure})
			}
		}
		if len(whole.idle) > 0 {
			return manifest.Errorf(manifest.CodeNeedUnknown, "%s shows no sign of OpenCL", whole.idle[0])
		}
		for _, c := range whole.software {
			for row, machine := range machines {
				rows[row] = append(rows[row], asVerdict(check.Judge(check.Elsewhere(c, machine))))
			}
		}
		return nil
	})
	return rows, err
}

// asVerdict gives software the form of a plugin that only states needs.
func asVerdict(s resolver.Software) Verdict {
	plugin := resolver.Plugin{
		Manifest: s.Profile, Needs: s.Profile.OpenCL, Status: s.Status, Device: s.Device, Candidates: s.Candidates, Wanted: true,
		Diagnosis: s.Diagnosis, Reason: s.Reason,
	}
	return Verdict{Plugin: s.Profile.Name, Plan: &resolver.Plan{Status: s.Status, Plugins: []resolver.Plugin{plugin}, Findings: s.Findings, Device: s.Device}}
}
