package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
)

const khronosKey = `HKLM\SOFTWARE\Khronos\OpenCL\Vendors`

// Register gives a working driver an entry.
type Register struct{ Driver *platforms.Driver }

func (r Register) advise(v *facts.View) *Advice {
	if v.OS == "windows" {
		return addToRegistry(v, "register the driver", khronosKey, r.Driver.Library)
	}
	dir := platforms.SystemVendors
	if len(v.Loader.Vendors) > 0 && !strings.HasSuffix(v.Loader.Vendors[0], ".icd") {
		dir = v.Loader.Vendors[0]
	}
	file := dir + "/" + cmp.Or(string(r.Driver.Family), "driver") + ".icd"
	for slices.ContainsFunc(v.Entries, func(e platforms.Entry) bool { return e.Source == file }) {
		file = strings.TrimSuffix(file, ".icd") + "-2.icd"
	}
	a := writeICD(v, "register the driver; nothing needs installing", file, r.stableName(v))
	if !slices.ContainsFunc(v.Entries, func(e platforms.Entry) bool { return facts.Folder(e.Source) == dir }) {
		a.Commands = slices.Concat(onFile(v, file, documented(a.Kind, "", "mkdir -p "+v.Quote(dir))).Commands, a.Commands)
	}
	return a.withEnv(r.Driver.Env).verifiedIf(v.TriedEntry(r.Driver))
}

// stableName returns the name for the entry. NVIDIA's real file changes its name with each release; its SONAME stays.
func (r Register) stableName(v *facts.View) string {
	library := r.Driver.Library
	switch {
	case !strings.HasPrefix(facts.Base(library), "libnvidia-opencl.so."):
		return library
	case facts.IsSystemLibrary(library) || slices.Contains(strings.Split(v.Env["LD_LIBRARY_PATH"], ":"), facts.Folder(library)):
		return "libnvidia-opencl.so.1"
	}
	return cmp.Or(v.EntryOf(r.Driver).Name, library)
}

// RepairEntry corrects an entry so that it loads the library that it was meant to.
type RepairEntry struct{ Entry platforms.Entry }

func (r RepairEntry) advise(v *facts.View) *Advice {
	switch e := r.Entry; {
	case e.Defect == platforms.DefectUnreadable && v.App != nil && strings.HasPrefix(facts.Base(e.Source), platforms.RepairPrefix+"package"):
		return documented(manifest.FixRegisterDriver, "it leads into a closed folder: have the environment's owner take that repair back with `clresolve fix --undo`, and set the environment up again")
	case e.Defect == platforms.DefectUnreadable:
		return onFile(v, e.Source, documented(manifest.FixRegisterDriver, "let every user read the file", "chmod a+r "+v.Quote(e.Source)))
	case e.Library == "":
		return r.rewrite(v, "give the library's full path in the entry", e.FoundAt)
	case e.Defect == platforms.DefectDisabled:
		return addToRegistry(v, "enable the entry, unless it was switched off for a reason", registryKey(e), e.Name)
	default:
		return r.rewrite(v, "write the entry again with the library's name alone", e.Name)
	}
}

func (r RepairEntry) rewrite(v *facts.View, summary, library string) *Advice {
	switch r.Entry.Route {
	case platforms.RouteFile:
		// The probe tries a driver with its variables, which this advice does not set.
		driver := v.Driver(cmp.Or(r.Entry.Library, r.Entry.FoundAt))
		return writeICD(v, summary, r.Entry.Source, library).verifiedIf(r.Entry.Read && v.TriedEntry(driver) && driver.Env == nil)
	case platforms.RouteVariable:
		return documented(manifest.FixSetVariables, fmt.Sprintf("write %s in %s in place of what is there for it", library, r.Entry.Source))
	case platforms.RoutePrefix:
		return reinstallPackage()
	}
	return addToRegistry(v, summary, khronosKey, library)
}

// RemoveEntry removes an entry that leads nowhere, or to a driver that cannot share a process with ConflictsWith.
type RemoveEntry struct {
	Entry         platforms.Entry
	ConflictsWith *platforms.Driver
}

func (r RemoveEntry) advise(v *facts.View) *Advice {
	summary := "reinstall the driver that it belongs to or, if that was removed on purpose, remove the entry"
	if r.ConflictsWith != nil {
		summary = "remove the entry: if it were mended, its driver could crash programs beside " + v.DriverName(r.ConflictsWith)
	} else if r.Entry.Defect == platforms.DefectEmpty {
		summary = "remove the file, or reinstall the driver that it came with"
	}
	return removeEntries(v, summary, r.Entry)
}

// RemoveRepeats leaves one of several entries for a driver.
type RemoveRepeats struct {
	Kept  platforms.Entry
	Spare []platforms.Entry
}

func (r RemoveRepeats) advise(v *facts.View) *Advice {
	return removeEntries(v, "keep "+facts.Base(r.Kept.Source)+" and remove the rest", r.Spare...)
}

// RepairRegistryKey removes a value at which the loader stops reading the key.
type RepairRegistryKey struct{ Entry platforms.Entry }

func (r RepairRegistryKey) advise(*facts.View) *Advice {
	return documented(manifest.FixRemoveEntry, "delete that value from "+r.Entry.Source+", or make it a DWORD").asRoot()
}

// Disable unregisters a driver in a way that can be undone. Named puts the driver's name in the advice, for a problem
// that mentions several.
type Disable struct {
	Driver *platforms.Driver
	Named  bool
}

func (r Disable) advise(v *facts.View) *Advice {
	name := "that driver"
	if r.Named {
		name = v.DriverName(r.Driver)
	}
	switch e, summary := v.EntryOf(r.Driver), "switch "+name+" off for every program"; {
	case e.Route == platforms.RouteFile && v.OS != "windows":
		if v.ReachOf(e) != platforms.ReachShared {
			summary = "switch " + name + " off for this application"
		}
		return removeEntries(v, summary, e)
	case e.Route == platforms.RouteRegistry:
		return documented(manifest.FixRemoveEntry, summary+", from an administrator's prompt",
			fmt.Sprintf("reg add %s /v %s /t REG_DWORD /d 1 /f", registryKey(e), v.Quote(e.Name))).asRoot()
	case e.Route == platforms.RouteVariable:
		return removeEntries(v, summary, e)
	}
	return nil
}

// removeEntries deletes only the files that clresolve wrote. Any other entry can be brought back.
func removeEntries(v *facts.View, summary string, entries ...platforms.Entry) *Advice {
	const kind = manifest.FixRemoveEntry
	switch e := entries[0]; e.Route {
	case platforms.RouteFile:
		a := documented(kind, summary)
		for _, e := range entries {
			step := moveAside(v, documented(kind, ""), e.Source, ".disabled")
			if v.ReachOf(e) == platforms.ReachOurs {
				step = onFile(v, e.Source, documented(kind, "", "rm "+v.Quote(e.Source)))
			}
			a.Commands, a.Root = append(a.Commands, step.Commands...), a.Root || step.Root
		}
		return a
	case platforms.RouteRegistry:
		return documented(kind, summary, "reg export "+registryKey(e)+" opencl-vendors.reg",
			fmt.Sprintf("reg delete %s /v %s /f", registryKey(e), v.Quote(e.Name))).asRoot()
	case platforms.RouteVariable:
		return documented(kind, fmt.Sprintf("take %s out of %s", e.Name, e.Source))
	case platforms.RoutePrefix:
		return reinstallPackage()
	}
	return documented(manifest.FixInstallDriver, "reinstall the driver that made the entry").asRoot()
}

func reinstallPackage() *Advice {
	return documented(manifest.FixInstallDriver, "remove the driver package from the prefix and install it again")
}

// writeICD makes a file hold one library's name.
func writeICD(v *facts.View, summary, file, library string) *Advice {
	const kind = manifest.FixRegisterDriver
	// Behind a link lies a file that other programs read, with loaders and library paths of their own.
	if target := v.ContentOf(file); v.InApp(file) && !v.InApp(target) {
		a := moveAside(v, documented(kind, summary), file, ".disabled")
		a.addCommand(fmt.Sprintf("echo %s > %s", v.Quote(library), v.Quote(file)))
		return a
	}
	switch file = v.ContentOf(file); {
	case v.OS == "windows":
		return documented(kind, summary+" ("+library+" in "+file+")")
	case ownedByUser(v, file):
		return documented(kind, summary, fmt.Sprintf("echo %s > %s", v.Quote(library), v.Quote(file)))
	}
	return documented(kind, summary, fmt.Sprintf("echo %s | %stee %s", v.Quote(library), v.Sudo(), v.Quote(file))).asRoot()
}

func registryKey(e platforms.Entry) string {
	if strings.Contains(strings.ToLower(e.Source), "wow6432node") {
		return `HKLM\SOFTWARE\WOW6432Node\Khronos\OpenCL\Vendors`
	}
	return khronosKey
}

func addToRegistry(v *facts.View, summary, key, library string) *Advice {
	return documented(manifest.FixRegisterDriver, summary+", from an administrator's prompt",
		fmt.Sprintf("reg add %s /v %s /t REG_DWORD /d 0 /f", key, v.Quote(library))).asRoot()
}
