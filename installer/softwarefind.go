package installer

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// Profiles returns the built-in profiles, in order of name. The caller must not change them.
func Profiles() []*manifest.Manifest { return slices.Clone(profiles.All()) }

// appFolder returns an application's folder, which may have been named by its interpreter. The system's has none.
func appFolder(app string) string {
	if !locate.IsFile(app) {
		return app
	}
	if dir := probe.AppOf(app); dir != "" {
		return dir
	}
	dir := filepath.Dir(absolutePath(app))
	if filepath.Base(dir) == "bin" {
		dir = filepath.Dir(dir)
	}
	if slices.Contains([]string{"/", "/usr", "/usr/local"}, dir) {
		return ""
	}
	return dir
}

// appEnvironment returns the application's environment, or nil if the question is about the system.
func (j *job) appEnvironment() *app.Environment {
	if locate.IsFile(j.options.App) {
		return app.At(j.variables(), j.options.App)
	} else if j.settings.App != "" {
		return app.At(j.variables(), j.settings.App)
	}
	return nil
}

// places returns where to look for software: the application's environment and then the programs on PATH,
// or else all that PATH leads to.
func (j *job) places() []*app.Environment {
	if env := j.appEnvironment(); env != nil {
		return []*app.Environment{env, app.Programs(j.variables())}
	}
	return slices.Concat([]*app.Environment{app.Programs(j.variables())}, app.Pythons(j.variables()))
}

// subjects is a question sorted into plugins, which the resolver takes, and software.
type subjects struct {
	resolver.Request
	software []*app.Copy
	// idle holds the files that show no sign of OpenCL.
	idle []string
}

func (s *subjects) hasPlugins() bool { return len(s.Given)+len(s.Wants) > 0 }

// sortSubjects reads a question. A name is looked up in the indexes, then among the application's packages,
// and then in the built-in profiles.
func (j *job) sortSubjects(ctx context.Context, question Question) (s subjects, err error) {
	places := sync.OnceValue(j.places)
	var others []string
	for _, arg := range question.Plugins {
		if isSoftware, err := j.readFile(&s, arg, places); err != nil {
			return s, err
		} else if !isSoftware {
			others = append(others, arg)
		}
	}
	if question.Plugins = others; others == nil && question.Needs == nil && len(s.software)+len(s.idle) > 0 {
		return s, nil
	}
	if s.Request, err = j.buildRequestWithInstalled(ctx, question); err != nil {
		return s, err
	}
	s.Given = slices.DeleteFunc(s.Given, func(m *manifest.Manifest) bool {
		if m.IsProfile() {
			s.software = append(s.software, j.findCopy(profiles.Complete(m), places()))
		}
		return m.IsProfile()
	})
	s.Wants = slices.DeleteFunc(s.Wants, func(want manifest.Requirement) bool {
		c, problem := j.findNamed(want, s.Index, places)
		if err = errors.Join(err, problem); c != nil {
			s.software = append(s.software, c)
			return true
		}
		if problem != nil || len(s.Index.Releases(want.Name)) > 0 {
			return false
		}
		found := j.findOnPath(want.Name)
		s.software = append(s.software, found...)
		return found != nil
	})
	return s, err
}

// respell gives each wanted name as the index spells it.
func respell(wants []manifest.Requirement, index *manifest.Index) []manifest.Requirement {
	for i, want := range wants {
		if len(index.Releases(want.Name)) > 0 {
			continue
		}
		for _, name := range index.Names() {
			if manifest.FoldName(name) == manifest.FoldName(want.Name) {
				wants[i].Name = name
			}
		}
	}
	return wants
}

// readFile takes an argument that is a wheel, a program or a script, and reports whether it was one.
func (j *job) readFile(s *subjects, arg string, places func() []*app.Environment) (bool, error) {
	suffix := strings.ToLower(filepath.Ext(arg))
	var found []*app.Copy
	var one *app.Copy
	var err error
	switch {
	case locate.IsRemote(arg) || !manifest.IsLocation(arg) && !slices.Contains([]string{".whl", ".py", ".exe"}, suffix):
		return false, nil
	case suffix == ".whl":
		one, err = pythonPlace(places()).ReadWheel(arg)
	case !app.IsProgram(arg):
		return false, nil
	default:
		program := app.ReadProgram(j.variables(), arg, cmp.Or(j.options.App, j.settings.App))
		if found, err = program.Software(); err == nil && found == nil && program.IsPython && program.Env != nil {
			found, err = program.Env.Users() // It may import any of them.
		}
	}
	if one != nil {
		found = append(found, one)
	}
	if s.software = append(s.software, found...); found == nil {
		s.idle = append(s.idle, arg)
	}
	return true, err
}

// pythonPlace returns the environment that Python software would be installed in.
func pythonPlace(places []*app.Environment) *app.Environment {
	return places[max(0, slices.IndexFunc(places, func(e *app.Environment) bool { return e.Python != "" || e.Dir != "" }))]
}

// findCopy returns the first installed copy of a profile's software, or else the one that installing it would give.
func (j *job) findCopy(profile *manifest.Manifest, places []*app.Environment) *app.Copy {
	for _, place := range places {
		if c := place.Find(profile); c.Installed {
			return c
		}
	}
	if profile.Software.Distributions == nil {
		return app.Programs(j.variables()).Absent(profile)
	}
	return pythonPlace(places).Absent(profile)
}

// findNamed returns the software that a requirement means, or nil if it means a plugin or nothing known.
func (j *job) findNamed(want manifest.Requirement, index *manifest.Index, places func() []*app.Environment) (c *app.Copy, err error) {
	if releases := index.Releases(want.Name); len(releases) > 0 {
		i := slices.IndexFunc(releases, func(r *manifest.Release) bool { return want.Range.Contains(r.Version) })
		if m, err := releases[max(0, i)].Manifest(); err == nil && m.IsProfile() {
			c = j.findCopy(profiles.Complete(m), places())
		}
		return inRange(c, want.Range), nil
	}
	for _, place := range places() {
		if c, err = place.Named(want.Name); c != nil || err != nil {
			return inRange(c, want.Range), err
		}
	}
	if profile := profiles.Named(want.Name); profile != nil {
		return j.findCopy(profile, places()), nil
	}
	return nil, nil
}

// findOnPath returns the software that a program or a script on PATH is known to use.
func (j *job) findOnPath(name string) (found []*app.Copy) {
	if path, err := j.variables().LookPath(name); err == nil && app.IsProgram(path) {
		found, _ = app.ReadProgram(j.variables(), path, "").Software() // A program that cannot be read is only a namesake.
	}
	return found
}

// inRange turns the question into "would it run?" where the installed version is not one that was asked for.
func inRange(c *app.Copy, versions manifest.Range) *app.Copy {
	if c != nil && c.Profile.Version != nil && !versions.Contains(c.Profile.Version) {
		absent := c.Env.Absent(c.Profile)
		absent.OtherVersion = c.Version
		return absent
	}
	return c
}

// suggestSoftware adds to a failure what is known of the names that nothing has.
func (j *job) suggestSoftware(err error, index *manifest.Index) {
	failure, refused := errors.AsType[*resolver.Failure](err)
	for i := 0; refused && i < len(failure.Findings); i++ {
		f := &failure.Findings[i]
		if f.Code != manifest.CodeNotFound || len(index.Releases(f.Plugin)) > 0 || wordlist.Nearest(f.Plugin, index.Names()) != nil {
			continue
		}
		names, places := profiles.Names(), j.places()
		for _, place := range places {
			users, _ := place.Users() // Only their names are wanted.
			names = append(names, mapped(users, func(c *app.Copy) string { return c.Profile.Name })...)
		}
		fix := manifest.Fix{Summary: "see the software that clresolve knows by name", Commands: []manifest.Command{manifest.Own("profiles")}, Confidence: manifest.Documented}
		at := len(f.Fixes)
		if slices.ContainsFunc(places, func(e *app.Environment) bool { return e.Has(f.Plugin) }) {
			fix.Summary, fix.Commands, at = f.Plugin+" is installed, and shows no sign of OpenCL; ask about the machine instead", []manifest.Command{manifest.Own("check")}, 0
		} else if near := wordlist.Nearest(manifest.FoldName(f.Plugin), names); near != nil {
			fix.Summary, fix.Commands, at = "did you mean "+wordlist.Join(near, "or")+"?", nil, 0
		}
		f.Fixes, failure.Fixes = slices.Insert(slices.Clone(f.Fixes), at, fix), slices.Insert(failure.Fixes, min(at, len(failure.Fixes)), fix)
	}
}
