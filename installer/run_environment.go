package installer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// Environment returns the environment in which to start an application that uses the live plugins.
// Plugin, if not empty, names the one whose device to select. The prefix may be read-only, or absent.
func (p *Prefix) Environment(ctx context.Context, plugin string, options Options) (environment *launch.Environment, state *State, err error) {
	result, err := p.do(ctx, options, func(j *job) error {
		asked, copies, subject := j.softwareInLaunch()
		request := j.launchRequest(asked, copies)
		request.IfNeeded = options.Import != ""
		request.Probe.Env = options.Env // The answer is a change to these, and so includes undoing their launch.
		if options.Device != "" {
			request.Only = false
			if word, isWord := choiceWords[strings.ToLower(strings.TrimSpace(options.Device))]; isWord {
				request.Choice = word
			} else {
				request.Device = options.Device
			}
		}
		if plugin != "" {
			names, err := j.installedNames([]string{plugin})
			if err != nil {
				return err
			}
			request.Plugin = names[0]
		}
		if environment, err = launch.Prepare(ctx, request); err == nil && subject != nil {
			subject.Machine, subject.Launch, subject.Choice = environment.Machine, environment, request.Choice
			environment.Findings = append(check.ImportWarning(*subject), environment.Findings...)
		}
		if err == nil && request.IfNeeded {
			appendCauses(environment)
		}
		j.warnOfMissingFolders()
		return err
	})
	if err == nil {
		environment.Findings = append(environment.Findings, result.Findings...)
	}
	return environment, result.State, err
}

// warnOfMissingFolders is the little that a launch has time to check of the packages' files.
func (j *job) warnOfMissingFolders() {
	for _, pkg := range j.result.State.Packages {
		// Looking at "." inside it takes permission to enter.
		if _, err := os.Stat(pkg.Path + "/."); pkg.Path != "" && err != nil {
			j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeFileModified, pkg.Manifest.Name,
				"%s will not work, as its folder cannot be opened: %v.", pkg.Manifest.Name, errors.Unwrap(err)), "restore it", manifest.Own("install")))
		}
	}
}

// softwareInLaunch finds out whose loader a launch must serve, and what software may be in it.
// The subject is the software of Options.Import, if that is known.
func (j *job) softwareInLaunch() (asked probe.Options, copies []*app.Copy, subject *check.Case) {
	asked, env := j.result.State.ProbeOptions(j.options), j.appEnvironment()
	named := j.options.App+j.options.Loader != ""
	var program app.Program
	if path := j.findProgram(j.options.Program); path != "" {
		program = app.ReadProgram(j.variables(), path, "")
	}
	switch {
	case program.Known != nil:
		known := check.Here(program.Known, false)
		return j.probeOptionsFor(&known), []*app.Copy{program.Known}, nil
	case !named && program.Env != nil && program.Env.Dir != "" && !sameFile(program.Env.Dir, asked.App):
		env, asked.App, asked.Loader = program.Env, program.Env.Dir, ""
	case env == nil && program.Env != nil:
		env = program.Env
	case env == nil && asked.Loader == "" && j.variables().ActiveApp() != "" && !program.LinksLoader():
		env = app.At(j.variables(), j.variables().ActiveApp())
		asked.App = env.Dir
	}
	if env == nil {
		return asked, nil, nil
	}
	copies = env.Modules()
	for _, c := range copies {
		if dir := c.BorrowedLoader(); dir != "" && asked.Loader == "" {
			asked.App = dir
		}
	}
	if j.options.Import != "" {
		// A manifest that cannot be read is for `check` to point out, and must not stop an import.
		if c, _ := env.Named(j.options.Import); c != nil {
			here := check.Here(c, false)
			return j.probeOptionsFor(&here), append(copies, c), &here
		}
	} else if cmp.Or(j.options.Device, j.choice) != "" {
		copies = append(copies, env.WithOwnRules()...)
	}
	return asked, copies, nil
}

// findProgram returns the path that a launch would start for a name, or "".
func (j *job) findProgram(name string) string {
	var candidates []string
	for _, pkg := range slices.Backward(j.result.State.Packages) {
		for _, folder := range pkg.Paths.Bin {
			if name != "" && filepath.Base(name) == name {
				candidates = append(candidates, filepath.Join(folder, name))
			}
		}
	}
	for _, candidate := range append(candidates, name) {
		if path, err := j.variables().FindCommand(candidate); err == nil {
			return path
		}
	}
	return ""
}

// launchRequest describes a launch of the live plugins with the stored choice.
func (j *job) launchRequest(asked probe.Options, copies []*app.Copy) launch.Request {
	state := j.result.State
	request := launch.Request{Plugins: state.Plugins(), Choice: state.Choice, Only: state.Only, Probe: asked}
	for _, pkg := range state.Packages {
		request.Paths = append(request.Paths, pkg.Paths)
	}
	for _, c := range copies {
		if !c.HasNoOpenCL() && !slices.ContainsFunc(request.Software, func(m *manifest.Manifest) bool { return m.Name == c.Profile.Name }) {
			request.Software = append(request.Software, c.Profile)
		}
	}
	return request
}

// appendCauses puts the machine's fault after each warning about a plugin that does not fit, since the hook shows
// one finding alone.
func appendCauses(environment *launch.Environment) {
	if environment.Plan == nil {
		return
	}
	for _, p := range environment.Plan.Plugins {
		i := slices.IndexFunc(environment.Findings, func(f manifest.Finding) bool { return f.Plugin == p.Manifest.Name })
		if i < 0 || p.Status != resolver.Failed || p.Diagnosis == nil {
			continue
		}
		if cause := slices.IndexFunc(p.Diagnosis.Findings, isError); cause >= 0 {
			environment.Findings[i].Summary += " " + p.Diagnosis.Findings[cause].Summary
		}
	}
}
