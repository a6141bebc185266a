package remedy

import (
	"cmp"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// InstallLoader gets a loader or, with Update, a better one than is there.
type InstallLoader struct {
	Update bool
	// Level is the least that it must export, where that is not the needs' own.
	Level manifest.APIVersion
}

func (r InstallLoader) advise(v *facts.View) *Advice {
	const kind = manifest.FixInstallLoader
	line, o := drivertable.LineOf(drivertable.LineLoader), drivertable.Order{Update: r.Update, OpenCL: v.Needs.Loader.Level}
	if !r.Level.IsZero() {
		o.OpenCL, _ = manifest.ParseFloor(r.Level.String())
	}
	switch {
	case v.Loader.LinkedIn:
		return documented(manifest.FixOtherBuild, "use a build that has a newer loader in it, or that calls OpenCL.dll")
	case v.InConda() && (v.Loader.Own || v.OS == "windows" && v.Loader.Absent() && len(v.GPUs) == 0):
		return fromTable(kind, line.Advise(v.CondaPlace(), o))
	case v.Loader.Own:
		return documented(kind, "update the application, or move its copy of the loader aside so that it uses the system's")
	case v.System.Sandbox != "":
		return openSandbox(v)
	case r.Update && v.OS == "linux" && !facts.IsSystemLibrary(v.Loader.Path):
		return documented(kind, "take "+facts.Folder(v.Loader.Path)+" off the library path, so that the distribution's loader is used in place of this one").unconfirmed()
	case v.OS == "windows":
		for _, u := range v.GPUs {
			if u.Generation != nil && len(u.Generation.Lines(v.OS)) > 0 {
				return Install{Unit: u, Line: u.Generation.Lines(v.OS)[0], Update: r.Update}.advise(v).
					saying("; it brings OpenCL.dll, so run its installer again if you have it already")
			}
		}
		if len(v.GPUs) == 0 && v.Hardware.Scanned && v.Loader.Absent() {
			return CPURuntime{}.advise(v).saying("; its installer brings OpenCL.dll").unconfirmed()
		}
	}
	return cmp.Or(fromTable(kind, line.Advise(v.Place(), o)), otherSystem(line))
}

// Bridge installs the conda package that shows the system's drivers to conda's loader.
type Bridge struct{}

func (Bridge) advise(v *facts.View) *Advice {
	return fromTable(manifest.FixRegisterDriver, drivertable.LineOf(drivertable.LineBridge).Advise(v.CondaPlace(), drivertable.Order{}))
}

// ReinstallCondaLoader is for a conda environment that was moved or copied.
type ReinstallCondaLoader struct{}

func (ReinstallCondaLoader) advise(v *facts.View) *Advice {
	return documented(manifest.FixInstallLoader,
		"install the loader again, which writes the environment's present path into it, then run `clresolve fix` on it",
		v.CondaTool()+" install -p "+v.Quote(v.App.Dir)+" -c conda-forge --force-reinstall "+
			drivertable.LineOf(drivertable.LineLoader).PackagesAt(v.CondaPlace()))
}

// OlderBuild uses a build that calls only what the loader has.
type OlderBuild struct{}

func (OlderBuild) advise(v *facts.View) *Advice {
	return documented(manifest.FixOtherBuild, "use a build for OpenCL "+v.Loader.API.String())
}

// InstallLoaderLink installs the package that gives the loader its unversioned name.
type InstallLoaderLink struct{ Name string }

func (r InstallLoaderLink) advise(v *facts.View) *Advice {
	if r.Name != "libOpenCL.so" {
		return nil
	}
	return fromTable(manifest.FixInstallLoader, drivertable.LineOf(drivertable.LineLoaderLink).Advise(v.Place(), drivertable.Order{}))
}

// LinkLoader gives the loader another name, in a folder of the user's own.
type LinkLoader struct{ Name string }

func (r LinkLoader) advise(v *facts.View) *Advice {
	const folder = `"$HOME"/.local/lib/opencl`
	if v.Service() != nil {
		return nil
	}
	return documented(manifest.FixInstallLoader, "link that name to the loader, and start the application with the link on the library path",
		"mkdir -p "+folder, "ln -s "+v.Quote(v.Loader.Path)+" "+folder+"/"+v.Quote(facts.Base(r.Name)),
		"export LD_LIBRARY_PATH="+folder+`"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"`)
}

// PreferLoader has a program load a newer loader in place of the one that it finds first.
type PreferLoader struct{ Caller platforms.Caller }

func (r PreferLoader) advise(v *facts.View) *Advice {
	return documented(manifest.FixSetVariables, "start the program with the newer loader loaded first").
		withEnv(map[string]string{"LD_PRELOAD": strings.TrimSpace(r.Caller.Newer + " " + v.Env["LD_PRELOAD"])})
}

// RetireLoader moves aside a loader that shadows a newer one.
type RetireLoader struct{ Caller platforms.Caller }

func (r RetireLoader) advise(v *facts.View) *Advice {
	old := r.Caller.Loader
	if v.InApp(old) {
		return moveAside(v, documented(manifest.FixInstallLoader, "move the old loader aside"), old, ".old")
	}
	// ldconfig would only link the name to the old file again.
	return documented(manifest.FixInstallLoader, "remove the package that holds the old loader, or take "+facts.Folder(old)+" off the library path").asRoot()
}
