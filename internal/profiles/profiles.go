// Package profiles holds the built-in profiles: one file in data/ for each program whose authors ship no manifest.
package profiles

import (
	"bytes"
	"cmp"
	_ "embed" // For the profiles.
	"slices"
	"sync"

	"github.com/clresolve/clresolve/manifest"
)

// compiled is data/ as JSON, one profile a line, in order of name. Every launch reads it, and YAML would take ten
// times as long. A test keeps it current: CLRESOLVE_TEST_UPDATE=1 go test ./internal/profiles
//
//go:embed profiles.jsonl
var compiled []byte

// parsed holds the profiles as written.
var parsed = sync.OnceValue(func() (all []*manifest.Manifest) {
	for line := range bytes.Lines(compiled) {
		profile := &manifest.Manifest{}
		if err := profile.UnmarshalJSON(line); err != nil {
			panic(err) // A test reads them all.
		}
		all = append(all, profile)
	}
	return all
})

// All returns the built-in profiles, completed, in order of name. The caller must not change them.
var All = sync.OnceValue(func() (all []*manifest.Manifest) {
	for _, profile := range parsed() {
		all = append(all, complete(profile))
	}
	return all
})

// Named returns the built-in profile that has the name, or a distribution, module or program of that name, or nil.
func Named(name string) *manifest.Manifest { return byName()[manifest.FoldName(name)] }

// byName gives each folded name to the first profile that has it.
var byName = sync.OnceValue(func() map[string]*manifest.Manifest {
	named := map[string]*manifest.Manifest{}
	for _, profile := range slices.Backward(All()) {
		s := profile.Software
		for _, name := range slices.Concat([]string{profile.Name}, s.Distributions, s.Modules, s.Programs) {
			named[manifest.FoldName(name)] = profile
		}
	}
	return named
})

// Names returns the names of the built-in profiles.
func Names() (names []string) {
	for _, profile := range All() {
		names = append(names, profile.Name)
	}
	return names
}

// complete returns a copy of a manifest as a profile, with its defaults and the rules of its base filled in.
func complete(m *manifest.Manifest) *manifest.Manifest {
	profile, s := *m, manifest.Software{}
	if m.Software != nil {
		s = *m.Software
	}
	profile.Software, profile.Artifacts, profile.Requires, profile.Conflicts = &s, nil, nil, nil
	if s.Distributions == nil && (s.Modules != nil || s.Programs == nil) {
		s.Distributions = []string{m.Name}
	}
	// Only the built-in profiles can be bases, so that this ends.
	if i := slices.IndexFunc(parsed(), func(p *manifest.Manifest) bool { return p.Name == s.BasedOn }); i >= 0 {
		inherit(&profile, complete(parsed()[i]))
	}
	profile.OpenCL = cmp.Or(profile.OpenCL, &manifest.Needs{})
	s.Without = cmp.Or(s.Without, manifest.WithoutFails)
	return &profile
}

func inherit(profile, base *manifest.Manifest) {
	s, b := profile.Software, base.Software
	profile.OpenCL = cmp.Or(profile.OpenCL, base.OpenCL)
	s.Loader.Through = base.Name
	if s.Without == "" {
		s.Without, s.WithoutNote = b.Without, b.WithoutNote
	}
	if s.Takes == nil {
		s.Takes, s.SkipsUnfit = b.Takes, b.SkipsUnfit
	}
	if s.Selectors == nil {
		s.Selectors, s.Settings = b.Selectors, b.Settings
	}
	if s.Off == nil {
		s.Off = b.Off
	}
	s.Optional = slices.Concat(s.Optional, b.Optional)
	s.Choosing, s.Proof, s.Untried = cmp.Or(s.Choosing, b.Choosing), cmp.Or(s.Proof, b.Proof), s.Untried || b.Untried
}
