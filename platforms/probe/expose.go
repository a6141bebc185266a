package probe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/platforms"
)

// Position is where an application finds a device: the indexes that its loader gives.
type Position struct {
	Platform int `json:"platform"`
	Device   int `json:"device"`
}

// View is a way to start an application, and what it then sees.
type View struct {
	// Env holds the variables to set. An empty value means that the variable must be removed.
	Env map[string]string `json:"env"`
	// Outcome is how the loader's listing ended under Env.
	Outcome platforms.Outcome `json:"outcome"`
	// Positions holds the devices that the loader showed, by id.
	Positions map[string]Position `json:"positions"`
	// Confined is whether it showed no driver but those that were asked for.
	Confined bool `json:"confined"`
	// Filter is the path of the library that hides devices under Env, if one does.
	Filter string `json:"filter,omitempty"`
	// Elevated is whether the user is an administrator on Windows, for whom most loaders ignore the filter.
	Elevated bool `json:"elevated,omitempty"`
}

// Expose shows the application's loader just the given drivers of m, as far as the system allows, and looks at the
// result. It writes ICD files in dir, which must be empty or hold those of an earlier call with the same drivers. If
// the first driver is Visible, the platforms keep the order of the drivers.
func Expose(ctx context.Context, options Options, m *platforms.Machine, drivers []*platforms.Driver, dir string) (*View, error) {
	p, err := newProberFor(ctx, options, m)
	if err != nil {
		return nil, err
	}
	defer p.cancel(nil)
	view, err := p.viewLeavingOut(drivers, dir)
	return view, cmp.Or(err, p.close())
}

// newProberFor returns a prober for further trials on a machine that has been probed.
func newProberFor(ctx context.Context, options Options, m *platforms.Machine) (*prober, error) {
	p, err := newProber(ctx, options)
	if err != nil {
		return nil, err
	}
	p.machine = m
	for _, driver := range m.Drivers {
		p.addLibraryPath(driver.Library)
	}
	return p, nil
}

func (p *prober) view(f filter, drivers []*platforms.Driver, dir string) (*View, error) {
	m := p.machine
	env, err := p.expose(f, drivers, f.folder(dir))
	switch {
	case err != nil:
		return nil, err
	case !p.findLoader():
		view := p.unseenView(env, f, platforms.Outcome{State: platforms.StateMissing})
		view.Confined = true
		return view, nil
	case p.loader.takesFolder():
		// ocl-icd might sort a newly added driver first, which would change the platforms' indexes.
		if len(drivers) > 1 && drivers[0].Visible {
			env["OCL_ICD_PLATFORM_SORT"] = "none"
		}
	case f.path != "":
	case len(drivers) == 0 && len(m.Devices) == 0 && len(m.Drivers) == 0, slices.ContainsFunc(m.Drivers, p.breaksLoader):
		// There is nothing to learn: the loader would list the same drivers, or crash or hang again.
		return p.unseenView(env, f, m.Loader.Outcome), nil
	}
	return p.viewOf(p.run(p.ctx, p.loaderJob(env), p.loaderDeadline(len(drivers))), env, f, librariesOf(drivers)), nil
}

// findLoader takes a driver package's loader if the application has none, and reports whether there is one.
func (p *prober) findLoader() bool {
	for _, driver := range p.options.Packages {
		if !p.loader.present() && driver.Loader != "" {
			p.loader = readLoader(driver.Loader, true)
		}
	}
	return p.loader.present()
}

// unseenView is a view with no listing.
func (p *prober) unseenView(env map[string]string, f filter, outcome platforms.Outcome) *View {
	return &View{Env: env, Filter: f.path, Elevated: p.elevated, Outcome: outcome, Positions: map[string]Position{}}
}

// viewOf tells what a loader listed, when it was to show just some libraries.
func (p *prober) viewOf(t *childResult, env map[string]string, f filter, libraries []string) *View {
	view := p.unseenView(env, f, t.Outcome)
	view.Confined = !t.Outcome.Broken() && !slices.ContainsFunc(t.Platforms, func(shown platforms.Platform) bool {
		return !slices.Contains(libraries, shown.Driver)
	})
	devices := devicesByKey(p.machine)
	for _, listed := range t.Devices {
		if device := devices[listed.Key]; device != nil {
			view.Positions[device.ID] = listed.Position
		}
	}
	return view
}

// expose returns the variables under which the loader finds the drivers: in dir, where it takes a folder, with the filter
// in the place of its driver. On Windows they are added to those that are registered, and the filter goes ahead of all.
// Apple's framework takes none.
func (p *prober) expose(f filter, drivers []*platforms.Driver, dir string) (map[string]string, error) {
	env := map[string]string{}
	var unseen []string
	if f.path != "" {
		unseen = []string{f.path}
	}
	if f.path != "" || f.rule.Exclusive && p.loader.takesFolder() {
		env = f.rule.Variables()
	}
	for _, driver := range drivers {
		maps.Copy(env, driver.Env)
		if !p.alwaysLoads(driver.Library) {
			unseen = append(unseen, native.NameForLoader(p.paths[driver.Library]))
		}
	}
	if !p.loader.takesFolder() {
		env["OCL_ICD_FILENAMES"] = strings.Join(unseen, string(filepath.ListSeparator))
		return env, nil
	}
	// Older Khronos loaders, such as the CUDA toolkit's, put nothing between the folder and a file's name.
	env["OCL_ICD_VENDORS"], env["OCL_ICD_FILENAMES"] = dir+"/", ""
	var paths []string
	for _, driver := range drivers {
		if f.narrows(driver.Library) {
			paths = append(paths, f.path)
		} else {
			paths = append(paths, p.paths[driver.Library])
		}
	}
	// A pyopencl wheel's loader adds its own folder to any other, but not to a single library.
	if f.rule.Exclusive && p.loader.wheelHome != "" && len(glob(p.loader.wheelHome, ".libs/*.icd")) > 0 {
		env["OCL_ICD_VENDORS"] = cmp.Or(first(paths), os.DevNull)
		if !p.loader.readsFilenames { // Khronos's loader, in a child, takes a library only from there.
			env["OCL_ICD_FILENAMES"] = first(paths)
		}
		return env, nil
	}
	return env, writeVendors(dir, paths)
}

// writeVendors makes dir name the libraries, in the order in which a loader reads the folder. The file system sets
// that order, so the files are made first and filled afterwards. Processes that do this at once write the same bytes.
func writeVendors(dir string, libraries []string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files := map[string]*os.File{}
	for i := range libraries {
		name := fmt.Sprintf("driver-%d.icd", i+1)
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE, 0o644)
		if err != nil {
			return err
		}
		defer file.Close()
		files[name] = file
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		if file := files[name]; file != nil {
			written, writeErr := file.WriteString(libraries[0] + "\n")
			err, libraries = cmp.Or(err, writeErr, file.Truncate(int64(written))), libraries[1:]
		} else if strings.HasSuffix(name, ".icd") {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	return err
}
