package installer

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/author/inspect"
	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// checkLoadable refuses a set with a program that could not load. It looks at the packages that are new or that
// require a new one: a fault in any other is no reason to refuse this change.
func (in *installation) checkLoadable() error {
	var refusals []manifest.Finding
	state, machine := in.stateOf(in.next, in.target.Stored), *in.result.Machine
	provided := in.libraryFinder(state)
	lendsLoader := slices.ContainsFunc(state.drivers(), func(d probe.Package) bool { return d.Loader != "" })
	if lendsLoader && machine.Loader.Outcome.State == platforms.StateMissing {
		machine.Loader = platforms.Loader{} // There will be one, of which nothing is known.
	}
	if own := shippedLibstdcxx(state); own != "" {
		machine.System.Libstdcxx = binary.NewestGlibCXX(own)
	}
	for _, p := range in.packages {
		affected := slices.ContainsFunc(in.packages, func(other *stage.Package) bool {
			_, required := p.Manifest.Requires[other.Name()]
			return (other == p || required) && !in.isLive(other)
		})
		// Conda packages hold much that the driver never loads, and the test kernel has tried what it does.
		if !affected || p.IsConda() {
			continue
		}
		in.report(KindInspect, p.Name())
		summary, err := inspect.Tree(in.store.Path(p.Folder))
		if err != nil {
			return err
		}
		findings := inspect.Loadable(summary, p.Manifest, p.Artifact, &machine, provided)
		// Unless the artifact would fail on any machine, a better one would take it.
		if slices.ContainsFunc(findings, manifest.Finding.IsError) && !slices.ContainsFunc(inspect.Loadable(summary, p.Manifest, p.Artifact, nil, nil), manifest.Finding.IsError) {
			refusals = append(refusals, finding(manifest.SeverityError, manifest.CodeNeedUnmet, p.Name(),
				"%s %s cannot run here: it needs more than its manifest says.", p.Name(), versionOf(p.Manifest)))
		}
		for _, f := range findings {
			if f.IsError() {
				refusals = append(refusals, f)
			} else {
				in.addFinding(f)
			}
		}
	}
	if len(refusals) > 0 {
		return &manifest.Error{Findings: refusals}
	}
	in.onStep("inspected")
	return nil
}

// shippedLibstdcxx returns a libstdc++ that the set puts on the search path, ahead of the system's, or "".
func shippedLibstdcxx(set *State) string {
	for _, pkg := range set.Packages {
		for _, dir := range pkg.Paths.Lib {
			library := filepath.Join(dir, "libstdc++.so.6")
			if _, err := os.Stat(library); err == nil {
				return library
			}
		}
	}
	return ""
}

// libraryFinder returns a test of whether the set, the application or the system has a library. For an image it
// returns nil: what the other machine's system has cannot be known.
func (in *installation) libraryFinder(set *State) func(name string) bool {
	if in.isImage() {
		return nil
	}
	var dirs []string
	for _, pkg := range set.Packages {
		dirs = slices.Concat(dirs, pkg.Paths.Lib, pkg.Paths.Bin)
	}
	if app := in.result.Machine.App; app != nil {
		dirs = append(dirs, probe.LibraryFolders(app.Dir)...)
	}
	return func(name string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		}) || in.options.Probe.FindLibrary(name) != ""
	}
}
