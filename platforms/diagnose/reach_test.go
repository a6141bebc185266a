package diagnose_test

import (
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

func barred(by platforms.Barrier) part {
	return lastDevice(func(d *platforms.Device) { d.Visible, d.Barrier = false, by })
}

// unreadRoute adds a driver whose entry the application's loader does not read.
func unreadRoute(route platforms.Route, source, path string) part {
	return all(library(path, ""), entry(platforms.Entry{Route: route, Source: source, Name: path, Library: path}))
}

var (
	windowsRTX = all(cuda, lastDevice(func(d *platforms.Device) { d.VendorID = platforms.VendorNvidia }))
	poclDevice = device(manifest.CPU, "Portable Computing Language", "cpu-Model", "", "3.0", true)
	brewPoCL   = all(unreadRoute(platforms.RouteFile, "/opt/homebrew/etc/OpenCL/vendors/pocl.icd", "/opt/homebrew/lib/libpocl.2.dylib"),
		poclDevice, barred(platforms.BarrierLoader))
	elevated     = part(func(m *platforms.Machine) { m.System.Elevated = true })
	windowsConda = part(func(m *platforms.Machine) {
		const dir = `C:\Users\me\envs\napari`
		m.App = &platforms.App{Kind: platforms.AppConda, Dir: dir, Loader: dir + `\Library\bin\OpenCL.dll`}
		m.Loader.Own, m.Loader.Path = true, m.App.Loader
	})
)

// reachScenarios have a working driver and a loader that takes no private folder, as on Windows and macOS.
var reachScenarios = []scenario{
	{"windows-barrier-fault", "gpu", all(windows, loaderEnds(segfault), registered(`C:\bad\bad.dll`), outcome(segfault),
		registered(nvopencl), windowsRTX, barred(platforms.BarrierFault)), "error driver-crashed", "bad.dll", "clresolve run"},
	{"windows-fresh-driver-crashes", "gpu", all(windows, loaderEnds(segfault), registered(`C:\Windows\System32\igdrcl64.dll`), outcome(segfault)),
		"error driver-crashed", "update or reinstall", "clresolve run"},
	{"windows-barrier-elevated", "", all(on("windows"), elevated, unreadRoute(platforms.RouteVariable, "OCL_ICD_FILENAMES", `C:\pocl\pocl.dll`),
		poclDevice, barred(platforms.BarrierElevated)), "error driver-hidden", "without administrator", "clresolve run"},
	{"windows-barrier-unregistered", "gpu", all(windows, library(nvopencl, ""), windowsRTX, barred(platforms.BarrierLoader)),
		"error driver-unregistered", "reg add", "clresolve run"},
	{"windows-barrier-prefix", "", all(on("windows"), elevated, unreadRoute(platforms.RoutePrefix, `C:\prefix\pocl.dll`, `C:\prefix\pocl.dll`),
		poclDevice, barred(platforms.BarrierElevated)), "error driver-hidden", "without administrator", "clresolve run"},
	{"windows-old-loader", "gpu", all(windows, unreadRoute(platforms.RouteAdapter, `PCI\VEN_10DE OpenCLDriverName`, nvopencl),
		windowsRTX, barred(platforms.BarrierLoader)), "error driver-hidden", "OpenCL.dll", "clresolve run"},
	{"windows-conda-not-activated", "", all(on("windows"), windowsConda,
		unreadRoute(platforms.RouteFile, `C:\Users\me\envs\napari\Library\etc\OpenCL\vendors\intel.icd`, `C:\Users\me\envs\napari\Library\lib\intelocl64.dll`),
		device(manifest.CPU, "Intel(R) OpenCL", "Intel Core i7", "", "3.0", true), unseen), "error driver-hidden", "clresolve run", "install"},
	{"macos-pocl-beside-framework", "double", all(appleGPU, brewPoCL), "error driver-hidden", "ICD loader", "clresolve run,brew install"},
	{"macos-barrier-prefix", "double", all(appleGPU, unreadRoute(platforms.RoutePrefix, "/prefix/libpocl.2.dylib", "/prefix/libpocl.2.dylib"),
		poclDevice, barred(platforms.BarrierLoader)), "error driver-hidden", "ICD loader", "clresolve run,brew install"},
	{"macos-pocl-not-needed", "gpu", all(appleGPU, brewPoCL), "", "", "clresolve run"},
}
