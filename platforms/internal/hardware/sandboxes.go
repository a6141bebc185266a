package hardware

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// The applications in Flathub and the Snap Store that are known to compute with OpenCL.
var (
	knownFlatpaks = []string{"org.darktable.Darktable", "edu.berkeley.BOINC", "org.foldingathome.FAHClient", "sc.fiji.fiji", "com.geekbench.Geekbench6", "xyz.gyroflow.Gyroflow"}
	knownSnaps    = []string{"darktable", "hashcat", "john-the-ripper", "clpeak"}
)

// flatpakNvidia begins the names of the extensions that hold NVIDIA's libraries, one for each release.
const flatpakNvidia = "org.freedesktop.Platform.GL.nvidia-"

// Sandboxes returns the Flatpaks and snaps that use OpenCL, under sysroot or on this machine: the known ones, and
// the one in appDir. It also returns the releases of NVIDIA's driver that Flatpak has.
func Sandboxes(sysroot, appDir string) (apps []platforms.Sandboxed, nvidia []string) {
	root, installations := tree{sysroot}, []string{"/var/lib/flatpak"}
	if home, err := os.UserHomeDir(); err == nil {
		installations = append(installations, path.Join(home, ".local/share/flatpak"))
	}
	// each visits the folders that are known or are the application's.
	each := func(parent string, known []string, visit func(dir string, app platforms.Sandboxed)) {
		names, _ := root.list(parent)
		for _, name := range names {
			dir := path.Join(parent, name)
			if own := strings.HasPrefix(root.inside(appDir)+"/", dir+"/"); own || slices.Contains(known, name) {
				visit(dir, platforms.Sandboxed{Name: name, OfApp: own})
			}
		}
	}
	for _, installation := range installations {
		runtimes, _ := root.list(path.Join(installation, "runtime"))
		for _, name := range runtimes {
			if release, found := strings.CutPrefix(name, flatpakNvidia); found {
				nvidia = append(nvidia, strings.ReplaceAll(release, "-", "."))
			}
		}
		each(path.Join(installation, "app"), knownFlatpaks, func(dir string, app platforms.Sandboxed) {
			apps = append(apps, describeFlatpak(root, installations, dir, app))
		})
	}
	each("/snap", knownSnaps, func(dir string, app platforms.Sandboxed) {
		if meta := root.text(path.Join(dir, "current/meta/snap.yaml")); !strings.Contains(meta, "confinement: classic") {
			app.Sandbox, app.NoGPU = platforms.Snap, meta != "" && !strings.Contains(meta, "opengl")
			apps = append(apps, app)
		}
	})
	return apps, nvidia
}

// describeFlatpak reads an application's permissions: its own, and then the overrides.
func describeFlatpak(root tree, installations []string, dir string, app platforms.Sandboxed) platforms.Sandboxed {
	metadata := path.Join(dir, "current/active/metadata")
	files, devices := []string{metadata}, map[string]bool{}
	for _, installation := range installations {
		files = append(files, path.Join(installation, "overrides/global"), path.Join(installation, "overrides", app.Name))
	}
	for _, file := range files {
		settings := root.settings(file)
		for device := range strings.SplitSeq(settings["devices"], ";") {
			name, denied := strings.CutPrefix(device, "!")
			devices[name] = !denied
		}
		app.Variables = append(app.Variables, slices.DeleteFunc(slices.Sorted(maps.Keys(settings)), func(name string) bool { return !families.IsRecorded(name) })...)
	}
	app.Sandbox, app.NoGPU = platforms.Flatpak, root.exists(metadata) && !devices["dri"] && !devices["all"]
	return app
}
