package remedy

import (
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
)

// openSandbox returns the only advice that applies inside a Flatpak or a snap.
func openSandbox(v *facts.View) *Advice {
	name := func(placeholder string) string {
		if v.Process != nil && v.Process.SandboxApp != "" {
			return v.Quote(v.Process.SandboxApp)
		}
		return placeholder
	}
	if v.System.Sandbox == platforms.Snap {
		return documented(manifest.FixSandbox, "connect the snap's opengl interface, or use the application outside Snap, which hides the system's drivers",
			v.Sudo()+"snap connect "+name("SNAP")+":opengl").unconfirmed()
	}
	return documented(manifest.FixSandbox,
		"give the Flatpak the GPU and update its GL extensions, or use the application outside Flatpak, which hides the system's drivers",
		"flatpak override --user --device=all "+name("APP"), "flatpak update").unconfirmed()
}

// UpdateFlatpak gets Flatpak's copy of NVIDIA's libraries for the loaded module.
type UpdateFlatpak struct{}

func (UpdateFlatpak) advise(*facts.View) *Advice {
	return documented(manifest.FixSandbox, "update Flatpak's runtimes, which fetches the matching libraries", "flatpak update")
}

// GrantGPU lets a sandboxed application open the GPU.
type GrantGPU struct{ App platforms.Sandboxed }

func (r GrantGPU) advise(v *facts.View) *Advice {
	if r.App.Sandbox != platforms.Flatpak {
		return nil // A snap that does not ask for the opengl interface cannot be given it.
	}
	return documented(manifest.FixSandbox, "give the Flatpak the GPU", "flatpak override --user --device=dri "+v.Quote(r.App.Name))
}

// SwitchOnInFlatpak has a Flatpak use the rusticl of its own runtime.
type SwitchOnInFlatpak struct {
	App  platforms.Sandboxed
	Unit *facts.Unit
}

func (r SwitchOnInFlatpak) advise(v *facts.View) *Advice {
	if r.App.Sandbox != platforms.Flatpak || r.Unit.LineOf(platforms.FamilyRusticl, v.OS) == nil {
		return nil
	}
	return documented(manifest.FixSandbox, "switch on Mesa's rusticl driver, which Flatpak's own runtime has",
		"flatpak override --user --env=RUSTICL_ENABLE="+r.Unit.Generation.Mesa+" "+v.Quote(r.App.Name)).unconfirmed()
}

// LeaveSandbox uses the application as the distribution or its authors package it.
type LeaveSandbox struct{ App platforms.Sandboxed }

func (r LeaveSandbox) advise(*facts.View) *Advice {
	return documented(manifest.FixOtherBuild, "use a build of "+r.App.Name+" that has no sandbox, such as your distribution's package")
}
