package probe

import (
	"path/filepath"
	"runtime"

	"golang.org/x/sys/cpu"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

const libstdcxxName = "libstdc++.so.6"

// startNativeFacts reads, in the background, what a build's own code needs of the machine.
// The function that it returns waits for that and records it.
func (p *prober) startNativeFacts() (record func()) {
	var system, app string
	done := make(chan struct{})
	go func() {
		defer close(done)
		if runtime.GOOS != "linux" {
			return
		}
		system = platforms.NoLibstdcxx
		if library := p.linker.find(libstdcxxName); library != "" {
			system = binary.NewestGlibCXX(library)
		}
		if p.app == nil {
			return
		}
		for _, library := range p.app.Libraries {
			if filepath.Base(library) == libstdcxxName {
				app = binary.NewestGlibCXX(library)
			}
		}
	}()
	return func() {
		<-done
		m := p.machine
		m.System.CPU, m.System.Libstdcxx = cpuLevel(), system
		if m.App != nil {
			m.App.Libstdcxx = app
		}
	}
}

// cpuLevel returns the processor's level. An instruction counts only if the operating system saves its registers.
func cpuLevel() manifest.CPULevel {
	switch x := &cpu.X86; {
	case runtime.GOARCH != "amd64":
		return ""
	case !x.HasSSE42 || !x.HasSSSE3 || !x.HasPOPCNT || !x.HasCX16:
		return manifest.CPUv1
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2:
		return manifest.CPUv2
	case !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512CD || !x.HasAVX512DQ || !x.HasAVX512VL:
		return manifest.CPUv3
	}
	return manifest.CPUv4
}
