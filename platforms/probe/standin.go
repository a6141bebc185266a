package probe

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

var errOtherAccount = errors.New("it runs under another account")

// ownProgram returns the file from which children are started.
var ownProgram = os.Executable

// guise is what a stand-in takes from a process. Its paths are the process's own, so only the stand-in looks at them.
type guise struct {
	Options Options
	// Programs are the names of its program, by which its environment is found.
	Programs []string
	Loaded   []procs.Library
	Started  time.Time
	Dir      string
	// NoCode forbids memory that is written and then run. NewHome asks for an empty home folder.
	NoCode, NewHome bool

	// devices and mounts are taken on by whoever starts the stand-in.
	devices, mounts bool
}

// probe runs in the stand-in.
func (g guise) probe(ctx context.Context) (*platforms.Machine, error) {
	options, loader := g.Options, loaderAmong(g.Loaded)
	if exists(loader.Path) {
		options.Loader = loader.Path
	}
	for _, program := range g.Programs {
		if filepath.Base(program) == program && strings.HasPrefix(program, "python") { // A venv's is a link out of the venv.
			program, _ = environ.Env(options.Env).LookPath(program)
		}
		if filepath.Base(program) != program && program != "" {
			options.App = cmp.Or(options.App, AppOf(program))
		}
	}
	for _, library := range g.Loaded {
		if strings.HasPrefix(filepath.Base(library.Path), libstdcxxName) && !library.Replaced {
			options.Libraries = append(options.Libraries, library.Path)
		}
	}
	m, err := Run(ctx, options)
	if err != nil {
		return nil, err
	}
	m.Process = &platforms.Process{Loader: loader.Path}
	if loader.Replaced {
		m.Process.Replaced = []string{loader.Path}
	}
	g.recordDrivers(m)
	return m, nil
}

// loaderAmong returns the loader that a process has loaded. Of two, one that it has brought is likelier to be the one in use.
func loaderAmong(loaded []procs.Library) (loader procs.Library) {
	for _, library := range loaded {
		if binary.IsLoaderFile(filepath.Base(library.Path)) && (loader.Path == "" || !slices.Contains(systemLibraryFolders(), filepath.Dir(library.Path))) {
			loader = library
		}
	}
	return loader
}

// recordDrivers notes which drivers the process has loaded, and which came too late for it.
func (g guise) recordDrivers(m *platforms.Machine) {
	p := m.Process
	// The parts of a driver have longer names than the driver itself, and are passed over once that is known.
	byLength := func(a, b procs.Library) int { return len(filepath.Base(a.Path)) - len(filepath.Base(b.Path)) }
	for _, library := range slices.SortedStableFunc(slices.Values(g.Loaded), byLength) {
		if i := slices.IndexFunc(m.Drivers, func(d platforms.Driver) bool { return sameName(d.Library, realPath(library.Path)) }); i >= 0 {
			library.Path = m.Drivers[i].Library
		} else if !isUnlistedDriver(library, p.Drivers) {
			continue
		}
		if p.Drivers = append(p.Drivers, library.Path); library.Replaced {
			p.Replaced = append(p.Replaced, library.Path)
		}
	}
	for _, driver := range m.Drivers {
		isNew := procs.MadeAfter(driver.Library, g.Started) || slices.ContainsFunc(m.EntriesOf(driver.Library), func(e platforms.Entry) bool {
			return e.Route == platforms.RouteFile && procs.MadeAfter(e.Source, g.Started)
		})
		if isNew && !slices.Contains(p.Drivers, driver.Library) {
			p.Newer = append(p.Newer, driver.Library)
		}
	}
}

// isUnlistedDriver recognises a driver that no entry leads to any more.
func isUnlistedDriver(library procs.Library, known []string) bool {
	familyOf := func(path string) string { return families.Recognise("", filepath.Base(path)) }
	family := familyOf(library.Path)
	if family == "" || slices.ContainsFunc(known, func(path string) bool { return familyOf(path) == family }) {
		return false
	}
	if library.Replaced {
		return strings.Contains(library.Path, ".so") || strings.HasSuffix(strings.ToLower(library.Path), ".dll")
	}
	info, err := binary.Inspect(library.Path)
	return err == nil && slices.Contains(info.Exports, "clGetExtensionFunctionAddress")
}
