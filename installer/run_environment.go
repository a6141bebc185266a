package installer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Environment returns the environment in which to start an application that uses the live plugins.
// Plugin, if not empty, names the one whose device to select. The prefix may be read-only, or absent.
func (p *Prefix) Environment(ctx context.Context, plugin string, options Options) (*launch.Environment, *State, error) {
	l, err := p.Prepare(ctx, plugin, options)
	return l.Environment, l.State, err
}

// Prepare is [Prefix.Environment] with the details. The Launch has no Cmd.
func (p *Prefix) Prepare(ctx context.Context, plugin string, options Options) (Launch, error) {
	return p.prepare(ctx, plugin, options, nil)
}

// prepare returns a Launch with its environment. then, if not nil, goes on from there in the same call.
func (p *Prefix) prepare(ctx context.Context, plugin string, options Options, then func(*job, *Launch) error) (l Launch, err error) {
	options.isLaunch = true
	l.Result, err = p.do(ctx, options, func(j *job) (err error) {
		if l.Environment, err = j.launch(ctx, plugin); err != nil {
			return err
		}
		if len(j.live.Entries) > 0 {
			j.store.RecordLaunch(j.live.Number, nil)
		}
		if j.warnOfMissingFolders(); then == nil {
			return nil
		}
		return then(j, &l)
	})
	if l.State = l.Result.State; err == nil {
		l.Environment.Findings = append(l.Environment.Findings, l.Result.Findings...)
	}
	return l, err
}

// launch prepares the target's launch: for its program, for the module of Options.Import, or for anything.
func (j *job) launch(ctx context.Context, plugin string) (*launch.Environment, error) {
	var imported *app.Software
	loader, software := j.target.Launched()
	request := j.launchRequest(loader, software)
	if request.ForHook = j.options.Import != ""; request.ForHook {
		imported = j.target.Imported(j.options.Import)
	}
	if imported != nil {
		loader = j.target.LoaderOf(imported, false)
		request = j.importRequest(imported, loader)
	}
	if plugin != "" {
		names, err := j.installedNames([]string{plugin})
		if err != nil {
			return nil, err
		}
		request.Plugin = names[0]
	}
	j.result.Loader, j.launched = loader.Path, request
	environment, err := launch.Prepare(ctx, request)
	if err != nil || !request.ForHook {
		return environment, err
	}
	if environment.Refusal != nil {
		environment.Findings = append([]manifest.Finding{*environment.Refusal}, environment.Findings...)
	} else if imported != nil && !environment.Provisional {
		program := check.OnThisMachine(imported, loader, cmp.Or(environment.Machine, &platforms.Machine{}), environment.Choice)
		program.Launch = environment
		environment.Findings = append(program.ImportWarning(), environment.Findings...)
	}
	appendCauses(environment)
	return environment, nil
}

// launchRequest describes a launch of the live plugins.
func (j *job) launchRequest(loader app.Loader, software []*app.Software) launch.Request {
	state := j.result.State
	return launch.Request{
		Target: j.target, Software: software, Probe: j.probeOptions(loader), Probes: &j.probes,
		Plugins: state.Plugins(), Paths: mapped(state.Packages, func(pkg Package) manifest.Paths { return pkg.Paths }),
	}
}

// importRequest describes the launch that the hook makes when Python software is imported.
func (j *job) importRequest(s *app.Software, loader app.Loader) launch.Request {
	request := j.launchRequest(loader, append(s.Env.Modules(), s))
	request.ForHook = true
	return request
}

// warnOfMissingFolders warns of each package whose folder cannot be opened. Checking its files would slow every launch.
func (j *job) warnOfMissingFolders() {
	for _, pkg := range j.result.State.Packages {
		// Looking at "." inside it takes permission to enter.
		if _, err := os.Stat(pkg.Path + "/."); pkg.Path != "" && err != nil {
			j.addFinding(withReinstall(finding(manifest.SeverityWarning, manifest.CodeFileModified, pkg.Manifest.Name,
				"%s will not work, as its folder cannot be opened: %v.", pkg.Manifest.Name, errors.Unwrap(err)), "restore it"))
		}
	}
}

// appendCauses extends each warning that a plugin does not fit with the reason, such as a missing driver. The hook
// prints only one finding, so that one must say both.
func appendCauses(environment *launch.Environment) {
	if environment.Plan == nil {
		return
	}
	for _, p := range environment.Plan.Plugins {
		i := slices.IndexFunc(environment.Findings, func(f manifest.Finding) bool { return f.Plugin == p.Manifest.Name })
		if i < 0 || p.Status != resolver.Failed || p.Diagnosis == nil {
			continue
		}
		if cause := slices.IndexFunc(p.Diagnosis.Findings, manifest.Finding.IsError); cause >= 0 {
			environment.Findings[i].Summary += " " + p.Diagnosis.Findings[cause].Summary
		}
	}
}
