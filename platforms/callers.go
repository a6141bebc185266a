package platforms

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
)

// Caller is a program, a jar or a Python extension in an application's folder that uses OpenCL, and the loader that it would get.
type Caller struct {
	File string `json:"file"`
	// Opens is the name by which it asks for the loader, and API the level whose functions it imports.
	Opens string              `json:"opens"`
	API   manifest.APIVersion `json:"api,omitzero"`
	// Loader is the file that the name leads to, or "" if there is none. LoaderAPI is that file's level.
	Loader    string              `json:"loader,omitempty"`
	LoaderAPI manifest.APIVersion `json:"loader_api,omitzero"`
	// Newer is a loader later along the library path that has the functions which Loader lacks.
	Newer string `json:"newer,omitempty"`
}

// Stuck reports whether the caller finds no loader, or one that lacks its functions.
func (c Caller) Stuck() bool {
	return c.Loader == "" || !c.LoaderAPI.IsZero() && c.LoaderAPI.Compare(c.API) < 0
}

// Stuck reports whether the application, which may be nil, is a bundle whose callers are all stuck. It is false for
// other environments, since Callers does not list all their users of OpenCL.
func (a *App) Stuck() bool {
	return a != nil && a.Kind == AppBundle && len(a.Callers) > 0 && !slices.ContainsFunc(a.Callers, func(c Caller) bool { return !c.Stuck() })
}

// Service is an account under which a program that uses OpenCL runs in the background.
type Service struct {
	Account string `json:"account"`
	// Unit is its systemd unit, if it has one, or its name as a Windows service.
	Unit string `json:"unit,omitempty"`
	// NoGPU is whether the program uses no GPU while it is a Windows service.
	NoGPU bool `json:"no_gpu,omitempty"`
	// OfUser is whether that is a unit of the account's own, and not the system's.
	OfUser bool `json:"of_user,omitempty"`
	// Withheld holds what the unit's settings keep from it.
	Withheld []Withheld `json:"withheld,omitempty"`
	// OfApp is whether it runs a program in the application's folder.
	OfApp bool `json:"of_app,omitempty"`
	// Closed holds the paths of the Nodes that the account may not open.
	Closed []string `json:"closed,omitempty"`
	// Variables names those that its unit sets. It is nil if they are not known.
	Variables []string `json:"variables,omitzero"`
}

// The sandboxes.
const (
	Flatpak = "flatpak"
	Snap    = "snap"
)

// Sandboxed is an installed application that uses OpenCL from inside a sandbox, as the host sees it.
type Sandboxed struct {
	// Sandbox is Flatpak or Snap.
	Sandbox string `json:"sandbox"`
	Name    string `json:"name"`
	// OfApp is whether this is the application that was probed.
	OfApp bool `json:"of_app,omitempty"`
	// NoGPU is whether the sandbox keeps the GPU's device files from it.
	NoGPU bool `json:"no_gpu,omitempty"`
	// Variables names those that its sandbox sets.
	Variables []string `json:"variables,omitempty"`
}

// Rights says whether the user can administer the system.
type Rights string

// The user is root, is in a group that may use sudo, or is neither.
const (
	RightsRoot Rights = "root"
	RightsSudo Rights = "sudo"
	RightsNone Rights = "none"
)

// ReadOnlyImage reports whether the system is a container's image that nobody can change from inside.
func (s System) ReadOnlyImage() bool {
	return s.Container == "apptainer" || s.Container != "" && s.ReadOnly
}

// LoaderPerProgram reports whether it is normal here to have no loader on the library path. On NixOS each
// program that the system builds names its own.
func (m *Machine) LoaderPerProgram() bool {
	return m.System.Distro == "nixos" && m.App == nil && !m.Loader.Own && m.Loader.Outcome.State == StateMissing
}
