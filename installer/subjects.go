package installer

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// Profiles returns the built-in profiles, in order of name. The caller must not change them.
func Profiles() []*manifest.Manifest { return slices.Clone(profiles.All()) }

// subjects is a question sorted into plugins, which the resolver takes, and software.
type subjects struct {
	resolver.Request
	software []*app.Software
	// idle holds the files that show no sign of OpenCL.
	idle []string
}

func (s *subjects) hasPlugins() bool { return len(s.Given)+len(s.Wants) > 0 }

// readQuestion sorts a question's arguments. A name is looked up in the indexes and the prefix, and then as software.
func (j *job) readQuestion(ctx context.Context, question Question) (s subjects, err error) {
	var others []string
	for _, arg := range question.Plugins {
		if !app.IsSoftwareFile(arg) {
			others = append(others, arg)
			continue
		}
		found, mayImport, err := j.target.InFile(arg)
		if err != nil {
			return s, err
		}
		if s.software = append(s.software, found...); found == nil {
			s.idle = append(s.idle, arg)
		} else if mayImport {
			j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeNeedUnknown, "",
				"%s names no OpenCL software in its imports, so this is about all that its Python has.", arg),
				"see what it really uses", manifest.Own("trace", "--", "COMMAND")))
		}
	}
	if others == nil && question.Needs == nil && len(question.Plugins) > 0 {
		return s, nil
	}
	question.Plugins = others
	if s.Request, err = j.buildRequestWithInstalled(ctx, question); err != nil {
		return s, err
	}
	given, wants := s.Given, s.Wants
	s.Given, s.Wants = nil, nil
	for _, m := range given {
		if m.IsProfile() {
			s.software = append(s.software, j.target.OfProfile(profiles.Complete(m)))
		} else {
			s.Given = append(s.Given, m)
		}
	}
	for _, want := range wants {
		if isHost, err := j.addPluginsOf(want.Name, &s); err != nil {
			return s, err
		} else if isHost {
			continue
		}
		found, err := j.softwareNamed(want, s.Index)
		if err != nil {
			return s, err
		}
		if s.software = append(s.software, found...); found == nil {
			s.Wants = append(s.Wants, want)
		}
	}
	return s, nil
}

// addPluginsOf adds a host's OpenCL plugins, the prefix's among them, and reports whether the name is a host's.
// For one that has none, the question is about the machine.
func (j *job) addPluginsOf(name string, s *subjects) (isHost bool, err error) {
	if len(s.Index.Releases(name)) > 0 {
		return false, nil
	}
	plugins, isHost, err := j.target.PluginsOf(name)
	if !isHost || err != nil {
		return isHost, err
	}
	s.software = append(s.software, plugins...)
	for _, e := range j.live.Entries {
		if len(e.Paths.Python) > 0 && j.target.OtherOwner() == "" {
			s.Wants = append(s.Wants, manifest.Requirement{Name: e.Manifest.Name})
		}
	}
	if len(s.software) == 0 && !s.hasPlugins() {
		s.Given = append(s.Given, &manifest.Manifest{OpenCL: &manifest.Needs{}})
		j.addFinding(finding(manifest.SeverityWarning, manifest.CodeNotFound, "", "No plugin of %s in %s says that it uses OpenCL, so only the machine was checked.", name, cmp.Or(j.target.Env.Dir, "the system's Python")))
	} else if len(plugins) > 0 && !j.isImage() && !slices.ContainsFunc(plugins, func(p *app.Software) bool { return p.Installed }) {
		j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeNotFound, "", "No %s with an OpenCL plugin was found.", name),
			"name its folder", manifest.Own("check", manifest.FoldName(name), "--app FOLDER")))
	}
	return true, nil
}

// softwareNamed returns the software that a requirement means, or nil if it means a plugin or nothing known.
func (j *job) softwareNamed(want manifest.Requirement, index *manifest.Index) ([]*app.Software, error) {
	releases := index.Releases(want.Name)
	if len(releases) == 0 {
		return j.target.Lookup(want)
	}
	i := slices.IndexFunc(releases, func(r *manifest.Release) bool { return want.Range.Contains(r.Version) })
	if m, err := releases[max(0, i)].Manifest(); err == nil && m.IsProfile() {
		return []*app.Software{j.target.OfProfile(profiles.Complete(m)).InRange(want.Range)}, nil
	}
	return nil, nil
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

// withSuggestions adds to a failure what is known of the names that nothing has, and returns err. args are the names as typed.
func (j *job) withSuggestions(err error, index *manifest.Index, args ...string) error {
	failure, refused := errors.AsType[*resolver.Failure](err)
	for i := 0; refused && i < len(failure.Findings); i++ {
		f := &failure.Findings[i]
		if f.Code != manifest.CodeNotFound || len(index.Releases(f.Plugin)) > 0 || wordlist.Nearest(f.Plugin, index.Names()) != nil {
			continue
		}
		fix := manifest.Fix{Summary: "see the software that clresolve knows by name", Commands: []manifest.Command{manifest.Own("profiles")}, Confidence: manifest.Documented}
		at := len(f.Fixes)
		typed := f.Plugin
		if i := slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, f.Plugin) }); i >= 0 {
			typed = args[i]
		}
		if app.IsSoftwareFile("./" + typed) {
			fix.Summary, fix.Commands, at = "to check the file of that name, give its path", []manifest.Command{manifest.Own("check", shell.Quote(runtime.GOOS, "./"+typed))}, 0
		} else if locate.IsFile(typed) {
			fix.Summary, fix.Commands, at = "the file of that name is no program; check the program that reads it, or watch that", []manifest.Command{manifest.Own("trace", "--", "COMMAND")}, 0
		} else if locate.IsFolder(typed) {
			fix.Summary, fix.Commands, at = "check the software in the folder of that name", []manifest.Command{manifest.Own("check", "--app", shell.Quote(runtime.GOOS, typed))}, 0
		} else if j.target.HasPackage(f.Plugin) {
			fix.Summary, fix.Commands, at = f.Plugin+" is installed, and does not say that it uses OpenCL; ask about the machine instead", []manifest.Command{manifest.Own("check")}, 0
		} else if near := wordlist.Nearest(manifest.FoldName(f.Plugin), j.target.KnownNames()); near != nil {
			fix.Summary, fix.Commands, at = "did you mean "+wordlist.Join(near, "or")+"?", nil, 0
		}
		f.Fixes, failure.Fixes = slices.Insert(slices.Clone(f.Fixes), at, fix), slices.Insert(failure.Fixes, min(at, len(failure.Fixes)), fix)
	}
	return err
}
