package remedy

import (
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// InstallLibrary gets a library that a driver needs: its package if the table has it, or else a way to find that.
type InstallLibrary struct {
	Name string
	// For is the driver, if it is known.
	For *platforms.Driver
}

func (r InstallLibrary) advise(v *facts.View) *Advice {
	const kind = manifest.FixInstallLibrary
	ofNvidia := strings.HasPrefix(r.Name, "libnvidia-") || strings.HasPrefix(r.Name, "libcuda.")
	switch {
	case v.OS == "windows" || v.OS == "darwin":
		return documented(kind, "install what holds "+r.Name+", or reinstall the driver, which should bring it").asRoot()
	case v.System.Sandbox != "":
		return openSandbox(v)
	case ofNvidia && v.InContainer():
		return documented(manifest.FixContainer, "update the host's container runtime, or bind the host's "+r.Name+" into the container: older runtimes do not lend it")
	case v.InConda() && r.For != nil && strings.HasPrefix(r.For.Library, v.App.Dir+"/"):
		return documented(kind, "install the conda package that holds "+r.Name+", or update the environment, which should bring it",
			v.CondaTool()+" update -p "+v.Quote(v.App.Dir)+" -c conda-forge --all").unconfirmed()
	}
	line := drivertable.LineProviding(r.Name)
	if line != nil {
		if a := fromTable(kind, line.Advise(v.Place(), drivertable.Order{})); a != nil {
			return a
		}
	}
	if find := v.Place().FindCommands(v.Quote(r.Name)); find != nil {
		return documented(kind, "find the package that holds "+r.Name+", and install it", find...).asRoot()
	}
	summary := "install the package that holds " + r.Name
	if line != nil && line.DebianPackages() != "" {
		summary += " (" + line.DebianPackages() + " on Debian and Ubuntu)"
	}
	return documented(kind, summary+"; `apt-file search`, `dnf provides` or `pacman -F` finds it").asRoot()
}

// NewerLibstdcxx replaces a libstdc++ that is too old for a driver. Copy is the application's own, if it has one.
type NewerLibstdcxx struct{ Copy string }

func (r NewerLibstdcxx) advise(v *facts.View) *Advice {
	switch {
	case r.Copy == "" || !v.InConda() && !v.InApp(r.Copy):
		return documented(manifest.FixInstallLibrary, "give the application a newer libstdc++, and check that LD_LIBRARY_PATH does not lead to an old one")
	case v.InConda():
		return documented(manifest.FixInstallLibrary, "update the environment's libstdc++", v.CondaTool()+" install -p "+v.Quote(v.App.Dir)+" -c conda-forge libstdcxx-ng")
	}
	return moveAside(v, documented(manifest.FixInstallLibrary, "move the application's libstdc++ aside, so that the system's is used"), r.Copy, ".old")
}

// ExtendPath puts a folder on the library path.
type ExtendPath struct{ Folder string }

func (r ExtendPath) advise(v *facts.View) *Advice {
	path := strings.TrimPrefix(v.Env["LD_LIBRARY_PATH"]+":"+r.Folder, ":")
	return documented(manifest.FixSetVariables, "start the application with that folder on the library path; nothing needs installing").
		withEnv(map[string]string{"LD_LIBRARY_PATH": path})
}

// MatchParts brings a driver and a library that is part of it to one release.
type MatchParts struct {
	Driver *platforms.Driver
	Part   string
}

func (r MatchParts) advise(v *facts.View) *Advice {
	return documented(manifest.FixUpdateDriver,
		"install "+v.DriverName(r.Driver)+" and the package that holds "+r.Part+" from one source and one release, as they do not match").asRoot()
}
