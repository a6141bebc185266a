package probe

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// originOf returns what brought a driver. It looks only at the library's path, so that a device keeps its id whoever
// asks and whatever else is installed.
func originOf(driver *platforms.Driver) platforms.Origin {
	var origin platforms.Origin
	for dir := filepath.Dir(driver.Library); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		switch {
		case filepath.Base(dir) == "packages" && isFolder(filepath.Join(dir, "..", "clresolve-state")):
			return platforms.OriginPrefix // A driver package may be a conda environment too.
		case isFolder(filepath.Join(dir, "conda-meta")) || exists(filepath.Join(dir, "pyvenv.cfg")):
			origin = platforms.OriginEnv
		}
	}
	isSystems := runtime.GOOS != "linux" || slices.ContainsFunc([]string{"/usr/lib", "/lib", "/opt/intel/", "/nix/", "/gnu/"}, func(start string) bool {
		return strings.HasPrefix(driver.Library, start)
	})
	// People build a second CPU driver beside their distribution's. A card's driver is one of a kind, wherever it lies.
	if origin == "" && !isSystems && families.Of(driver.Family).Serves == families.CPU {
		return platforms.OriginLocal
	}
	return origin
}
