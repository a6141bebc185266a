package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Survey resolves each plugin by itself on each machine, and returns a row of briefs for each machine.
// Installed plugins are judged with all their builds. If a plugin could run on no machine whatever, that is the error.
func (p *Prefix) Survey(ctx context.Context, question Question, machines []*platforms.Machine, options Options) (rows [][]check.Brief, err error) {
	_, err = p.do(ctx, options, func(j *job) error {
		whole, err := j.readQuestion(ctx, question)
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
		rows = make([][]check.Brief, len(machines))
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
				rows[row] = append(rows[row], check.BriefOfPlugin(name, plan, failure))
			}
		}
		if len(whole.idle) > 0 {
			return manifest.Errorf(manifest.CodeNeedUnknown, "%s shows no sign of OpenCL", whole.idle[0])
		}
		for _, s := range whole.software {
			for row, machine := range machines {
				rows[row] = append(rows[row], check.OnAnother(s, machine).Brief())
			}
		}
		return nil
	})
	return rows, err
}
