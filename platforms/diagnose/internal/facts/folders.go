package facts

import (
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// FolderVariable returns the name of the user's variable that replaces the vendors folder, or "".
func (v *View) FolderVariable() string {
	for _, name := range []string{"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"} {
		if value := v.Env[name]; value != "" && v.OS != "windows" && strings.TrimRight(value, "/") != platforms.SystemVendors {
			return name
		}
	}
	return ""
}

// SystemFolderTrial returns the experiment in which the system's vendors folder showed a device, or nil.
func (v *View) SystemFolderTrial() *platforms.Experiment {
	for i, e := range v.Experiments {
		if e.Guess == platforms.GuessSystemFolder && e.Helped {
			return &v.Experiments[i]
		}
	}
	return nil
}

// InSystemFolder reports whether a family is installed where the user's variable keeps the loader from looking.
func (v *View) InSystemFolder(family platforms.Family) bool {
	trial := v.SystemFolderTrial()
	return trial != nil && v.FolderVariable() != "" &&
		slices.ContainsFunc(trial.Drivers, func(library string) bool { return platforms.FamilyOf("", library) == family }) &&
		(families.Of(family).Serves == families.CPU || slices.ContainsFunc(trial.Devices, func(name string) bool { return servedBy(name, family) }))
}

// NamesCPU reports whether a device that is known only by its name is a processor.
func NamesCPU(name string) bool {
	return HasAnyPrefix(name, "pthread-", "cpu-", "llvmpipe") || strings.Contains(name, "CPU")
}

// servedBy reports whether a device's name is that of a GPU which a family of drivers might show.
func servedBy(name string, family platforms.Family) bool {
	vendor := drivertable.VendorOf(&platforms.Device{Name: name})
	if strings.HasPrefix(name, "gfx") {
		vendor = platforms.VendorAMD
	}
	return !NamesCPU(name) && slices.Contains(drivertable.Families(platforms.Card{VendorID: vendor}), family)
}

// InConda reports whether the application is a conda environment.
func (v *View) InConda() bool { return v.App != nil && v.App.Kind == platforms.AppConda }

// CondaPlace returns the application's conda environment as the driver table knows it.
func (v *View) CondaPlace() drivertable.Place {
	return drivertable.CondaPlace(v.OS, v.CondaTool(), v.Quote(v.App.Dir))
}

// CondaTool returns the command that manages the application's conda environment. A machine file may hold any text.
func (v *View) CondaTool() string {
	if v.App.Tool == "mamba" || v.App.Tool == "micromamba" {
		return v.App.Tool
	}
	return "conda"
}

// CondaMoved reports whether a conda environment's loader reads another environment's folder. conda writes the path
// into the file when it installs it.
func (v *View) CondaMoved() bool {
	vendors := v.Loader.Vendors
	return v.InConda() && v.Loader.Path == v.App.Loader && v.FolderVariable() == "" && len(vendors) == 1 &&
		vendors[0] != v.App.Vendors && vendors[0] != platforms.SystemVendors && strings.HasSuffix(vendors[0], platforms.SystemVendors)
}

// CondaHidesSystem reports whether a newly installed system driver would still be unseen.
func (v *View) CondaHidesSystem() bool {
	return v.OS == "linux" && v.InConda() && v.Loader.Own && !v.App.ReadsSystem && v.FolderVariable() == "" &&
		!slices.ContainsFunc(v.Entries, func(e platforms.Entry) bool { return e.Read && strings.Contains(e.Source, "ocl-icd-system") })
}

// OnlyInOwnFolder reports whether the application has a working device that it would lose if its loader read the
// system's folder in place of the present one.
func (v *View) OnlyInOwnFolder() bool {
	trial := v.SystemFolderTrial()
	return v.HasDevice(func(d *platforms.Device) bool {
		return d.Visible && d.Usable() && !d.Simulator() && (trial == nil || !slices.Contains(trial.Devices, d.Name))
	})
}
