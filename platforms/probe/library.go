package probe

import (
	"path/filepath"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/winsys"
)

// withMissingLibrary names the dependency that kept a library from loading, where that is the reason.
func withMissingLibrary(outcome platforms.Outcome, library string) platforms.Outcome {
	if outcome.State != platforms.StateUnloadable {
		return outcome
	}
	if outcome.Needs = drivertable.MissingLibrary(outcome.Detail); outcome.Detail == winsys.ModuleNotFound {
		linker := newLinker(nil)
		outcome.Needs = winsys.MissingImport(library, importsOf, func(name string) string { return linker.find(name, filepath.Dir(library)) })
	}
	return outcome
}

func importsOf(library string) []string {
	info, err := binary.Inspect(library)
	if err != nil {
		return nil
	}
	return info.Needed
}

// exportedLevel returns the API level of a loader without loading it.
func exportedLevel(loader string) manifest.APIVersion {
	if isFramework(loader) {
		return manifest.APIVersion{Major: 1, Minor: 2} // There is no file to read, and Apple has frozen it.
	}
	info, err := binary.Inspect(loader)
	if err != nil {
		return manifest.APIVersion{}
	}
	return info.LoaderAPI
}
