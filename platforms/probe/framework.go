package probe

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

// framework is Apple's OpenCL, which is loader and driver in one. Other systems have none, unless a test gives them a
// stand-in. From macOS 11 on it exists only in the linker's shared cache, so its path is never checked.
var framework = func() string {
	if runtime.GOOS != "darwin" {
		return ""
	}
	return "/System/Library/Frameworks/OpenCL.framework/OpenCL"
}()

// homebrewVendors are the folders in which Homebrew registers PoCL, on Apple silicon and on Intel.
var homebrewVendors = []string{"/opt/homebrew/etc/OpenCL/vendors", "/usr/local/etc/OpenCL/vendors"}

// isFramework reports whether a path is Apple's framework, under any of its names, such as Versions/A/OpenCL.
func isFramework(path string) bool {
	return framework != "" && strings.HasPrefix(path, filepath.Dir(framework)+"/")
}

// listFramework finds Apple's devices where the application has an ICD loader and no wrapper that leads it to them.
// The framework is no ICD driver, so no launch can show them to that loader.
func (p *prober) listFramework() {
	isApples := func(platform platforms.Platform) bool {
		return platforms.FamilyOf(platform.Name, "") == platforms.FamilyApple
	}
	if framework == "" || isFramework(p.loader.path) || slices.ContainsFunc(p.machine.Platforms, isApples) {
		return
	}
	t := p.runDirect(job{Library: framework})
	for i := range t.Devices {
		t.Devices[i].Facts.Barrier = platforms.BarrierLoader
	}
	p.addListing(t, false)
	p.frameworkSeparate = true
}
