package remedy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// OpenNodes lets the user, or a Service's account, open device files that exist.
type OpenNodes struct {
	Nodes   []platforms.Node
	Service *platforms.Service
}

func (r OpenNodes) advise(v *facts.View) *Advice {
	const kind = manifest.FixGrantAccess
	var paths, groups []string
	r.Service = cmp.Or(r.Service, v.Service())
	for _, n := range r.Nodes {
		paths = append(paths, n.Path)
		if n.Group != "" && n.Group != "root" && n.Group != "0" && !slices.Contains(groups, n.Group) {
			groups = append(groups, n.Group)
		}
	}
	group, usermod := wordlist.Join(groups, "and"), "usermod -a -G "+v.Quote(strings.Join(groups, ","))+" "
	// The account is named, as the command may be typed into another's shell.
	account := `"$USER"`
	if v.System.User != "" && v.System.User != "root" {
		account = v.Quote(v.System.User)
	}
	switch containerOption := drivertable.ContainerOf(v.System.Container).Group; {
	case r.Nodes[0].AwaitsLogin && r.Service == nil:
		return documented(kind, "log out and in again: you have joined the group "+group+", but this login began before that")
	case v.InContainer() && containerOption != "":
		return startContainer(v, "start the container with the group that owns the device", containerOption, paths[0])
	case v.System.Sandbox != "":
		return openSandbox(v)
	case len(groups) == 0:
		return documented(kind, "have an administrator open "+wordlist.Join(paths, "and")+
			" to a group that you are in, usually render, with a udev rule").asRoot()
	case r.Service != nil:
		a := documented(kind, "add "+r.Service.Account+" to the group "+group+", then restart the service", usermod+v.Quote(r.Service.Account))
		if a.sudo(v); r.Service.OfUser {
			return a.caution("A user's services get a new group only when all of that user's sessions have ended.")
		} else if r.Service.Unit != "" {
			a.systemctl(v, r.Service, "restart")
		}
		return a
	case v.InContainer(): // This runtime keeps the user's groups.
		return documented(manifest.FixContainer, "have the host's administrator add you to the group "+group+", then log out and in again")
	}
	return documented(kind, "join the group "+group+", then log out and in again", usermod+account).sudo(v)
}

// ProvideNodes creates, or passes through, the device files that a family of drivers needs.
type ProvideNodes struct{ Family platforms.Family }

func (r ProvideNodes) advise(v *facts.View) *Advice {
	switch {
	case v.InContainer():
		return passGPU(v, r.Family, "start the container with the GPU")
	case v.System.Sandbox != "":
		return openSandbox(v)
	case r.Family == platforms.FamilyNvidia:
		return documented(manifest.FixKernelModule, "have NVIDIA's helper make the device files", "nvidia-modprobe -u -c 0").sudo(v)
	}
	return documented(manifest.FixRestart, "restart and, if the file is still missing, look for the kernel driver's complaint", "dmesg").sudo(v).unconfirmed()
}
