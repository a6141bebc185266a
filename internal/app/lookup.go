package app

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// places returns where to look for software: the target's environment and then the programs on PATH, or else all
// that PATH leads to.
func (t *Target) places() []*Environment {
	if t.searched == nil && t.scriptEnvironment() != nil {
		t.searched = []*Environment{t.Env, System(t.Variables)}
	} else if t.searched == nil {
		t.searched = append([]*Environment{t.Env}, pythons(t.Variables)...)
	}
	return t.searched
}

// pythonPlace returns the environment that Python software would be installed in.
func (t *Target) pythonPlace() *Environment {
	places := t.places()
	return places[max(0, slices.IndexFunc(places, func(e *Environment) bool { return e.Python != "" || e.Dir != "" }))]
}

// IsSoftwareFile reports whether an argument is a wheel, a program, a script or a notebook, and so no manifest and no name.
func IsSoftwareFile(arg string) bool {
	suffix := strings.ToLower(filepath.Ext(arg))
	if locate.IsRemote(arg) || !manifest.IsLocation(arg) && !slices.Contains([]string{".whl", ".py", ".ipynb", ".exe"}, suffix) {
		return false
	}
	return suffix == ".whl" || isNotebook(arg) || isProgram(arg)
}

// InFile returns the software that a wheel, a program or a script is or imports. It may be none. A script that names
// none may import any of its Python's, and that is then what is returned.
func (t *Target) InFile(path string) (found []*Software, mayImport bool, err error) {
	if strings.EqualFold(filepath.Ext(path), ".whl") {
		s, err := t.pythonPlace().readWheel(path)
		if s == nil {
			return nil, false, err
		}
		return []*Software{s}, false, nil
	}
	program := readProgram(t.Variables, path, t.scriptEnvironment())
	if isNotebook(path) {
		if program, err = readNotebook(t.Variables, path, t.scriptEnvironment()); err != nil {
			return nil, false, err
		} else if t.Named {
			program.Env = t.Env
		}
	}
	if found, err = program.software(); err == nil && found == nil && program.IsPython && program.Env != nil {
		found, err = program.Env.users()
		return found, program.isScript, err
	}
	return found, false, err
}

// OfProfile returns the first installed software of a profile, or else what installing it would give.
func (t *Target) OfProfile(profile *manifest.Manifest) *Software {
	for _, place := range t.places() {
		if s := place.Find(profile); s.Installed {
			return s
		}
	}
	if profile.Software.Distributions == nil {
		return System(t.Variables).Absent(profile)
	}
	return t.pythonPlace().Absent(profile)
}

// Lookup returns the software that a name means: an installed package, else a built-in profile, else what a program on
// PATH is known to use. It may be none.
func (t *Target) Lookup(want manifest.Requirement) ([]*Software, error) {
	for _, place := range t.places() {
		if s, err := place.named(want.Name); err != nil {
			return nil, err
		} else if s = cmp.Or(s, place.optionalUser(want.Name)); s != nil {
			return []*Software{s.InRange(want.Range)}, nil
		}
	}
	if profile := profiles.Named(want.Name); profile != nil {
		return []*Software{t.OfProfile(profile)}, nil
	}
	if path, err := t.Variables.LookPath(want.Name); err == nil && isProgram(path) {
		found, _ := readProgram(t.Variables, path, nil).software() // A program that cannot be read is only a namesake.
		return found, nil
	}
	return nil, nil
}

// Installed returns the software that uses OpenCL in the target's environment, or on the system.
// The error tells of packages whose manifests cannot be read.
func (t *Target) Installed() (all []*Software, problems error) {
	places := []*Environment{t.Env}
	if t.scriptEnvironment() == nil {
		places = slices.DeleteFunc(slices.Clone(t.places()), func(e *Environment) bool { return e.Dir != "" })
	}
	for _, place := range places {
		found, err := place.users()
		all, problems = append(all, found...), errors.Join(problems, err)
	}
	// A distribution keeps a program apart from the folder that bears its name.
	if profile := profiles.Named(filepath.Base(t.Env.Dir)); all == nil && profile != nil && profile.Software.Programs != nil && strings.HasPrefix(t.Env.Dir, "/usr/") {
		if s := t.OfProfile(profile); s.Installed {
			all = append(all, s)
		}
	}
	return all, problems
}

// HasPackage reports whether a Python package of that name is installed, whatever it does.
func (t *Target) HasPackage(name string) bool {
	return slices.ContainsFunc(t.places(), func(e *Environment) bool {
		_, installed := e.byName()[manifest.FoldName(name)]
		return installed
	})
}

// KnownNames returns the names of the built-in profiles and of the installed software.
func (t *Target) KnownNames() []string {
	names := profiles.Names()
	for _, place := range t.places() {
		found, _ := place.users() // Only their names are wanted.
		for _, s := range found {
			names = append(names, s.Profile.Name)
		}
	}
	return names
}

// Launched returns the loader that a launch must serve, and the software that is known to be in it.
func (t *Target) Launched() (Loader, []*Software) {
	env, loader := t.Env, t.Loader()
	switch p := t.Program; {
	case p == nil || t.Flags.Loader != "":
	case p.Known != nil:
		return t.LoaderOf(p.Known, false), []*Software{p.Known}
	case p.IsPython && p.Env != nil && p.Env.Dir == "" && !t.Named: // One of the system's Pythons.
		env = p.Env
		owner := env.loaderOwner()
		loader = owner.through(owner.sharedLoader())
	case p.Env == nil && !t.Named && t.loader == "" && env.Dir != "" && !locate.Within(env.Dir, p.Path) && p.linksLoader():
		return Loader{Path: env.systemLoader()}, nil
	}
	software := env.Modules()
	if t.HasChoice() { // Finding authors' own rules takes a look at every package.
		software = append(software, env.withOwnRules()...)
	}
	return loader, software
}

// Imported returns the installed software that has a Python module of that name, or nil.
func (t *Target) Imported(module string) *Software {
	s, _ := t.Env.named(module) // A manifest that cannot be read is for `check` to point out, and must not stop an import.
	return s
}

// Traced returns the software that a watched command stands for: the program's own profile, or else one that has
// only its name. That leans on the Python binding among the libraries that it loaded, if there is one.
func (t *Target) Traced(command, libraries []string) *Software {
	name, env := filepath.Base(command[0]), t.Env
	if p := t.Program; p != nil {
		if found, err := p.software(); err == nil && len(found) == 1 && !p.IsPython { // A file that cannot be read has run all the same.
			return found[0]
		}
		name, env = filepath.Base(p.Path), cmp.Or(p.Env, env)
		if i := slices.IndexFunc(command, func(word string) bool { return strings.EqualFold(filepath.Ext(word), ".py") }); i >= 0 && p.IsPython {
			name = filepath.Base(command[i])
		}
	}
	rules := &manifest.Software{Programs: []string{name}}
	var binding *Software
	for _, s := range env.Modules() {
		if s.Through == nil && slices.ContainsFunc(libraries, s.Owns) {
			binding, rules.BasedOn = s, s.Profile.Name
		}
	}
	profile := profiles.Complete(&manifest.Manifest{Name: name, OpenCL: &manifest.Needs{}, Software: rules})
	return &Software{Profile: profile, Installed: true, Env: env, Owner: env, Through: binding}
}
