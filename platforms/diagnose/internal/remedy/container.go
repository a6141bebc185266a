package remedy

import (
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// startContainer has the container started with some options. It returns nil if the runtime has none for the purpose.
func startContainer(v *facts.View, summary, options, path string) *Advice {
	runtime := drivertable.ContainerOf(v.System.Container)
	if options == "" {
		return nil
	}
	a := documented(manifest.FixContainer, summary)
	if runtime.Run == "" {
		a.saying(": put " + strings.ReplaceAll(options, "{path}", path) + " in " + runtime.Set)
	} else {
		a.Commands = manifest.Shell(strings.Replace(runtime.Run, "{options}", strings.ReplaceAll(options, "{path}", v.Quote(path)), 1))
	}
	if runtime.Unconfirmed {
		a.unconfirmed()
	}
	return a
}

func passGPU(v *facts.View, family platforms.Family, summary string) *Advice {
	return startContainer(v, summary, drivertable.ContainerOf(v.System.Container).GPUOptions(family), "")
}

// BindVendors mounts the host's ICD files in a read-only image.
type BindVendors struct{}

func (BindVendors) advise(v *facts.View) *Advice {
	if !v.System.ReadOnlyImage() {
		return nil
	}
	return startContainer(v, "start the container with the host's ICD files", drivertable.ContainerOf(v.System.Container).Bind, "/etc/OpenCL")
}
