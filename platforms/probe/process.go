package probe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
	"github.com/clresolve/clresolve/platforms/internal/hardware"
)

// RunAs probes this machine as a running process finds it. If the process lacks a device that works under the options
// and meets the needs, which may be nil, it looks for the difference that is to blame. The process is only read.
func RunAs(ctx context.Context, pid int, needs *manifest.Needs, options Options) (*platforms.Machine, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	running, err := procs.Inspect(pid)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return nil, manifest.Errorf(manifest.CodeUsage, "macOS does not show what another process has loaded, so --pid cannot judge it").
			WithFix("check its program instead", manifest.Own("check", "NAME-OR-PATH"))
	case err != nil:
		return nil, manifest.Errorf(manifest.CodeUsage, "no program is running as process %d, as far as this account can see", pid)
	}
	if options.Sysroot != "" {
		options.Sysroot, _ = filepath.Abs(options.Sysroot) // The stand-in has the process's working folder.
	}
	s := &subject{Running: running, options: options}
	s.system, s.hardware = hardware.Gather(options.Sysroot)
	if running.Unit != "" {
		s.service = hardware.ServiceOf(options.Sysroot, platforms.Service{Account: running.Account, Unit: running.Unit, OfUser: running.UserUnit}, s.hardware.Nodes)
	}
	m := s.probe(ctx)
	if m.Process.Unprobed == "" {
		if m.Process.Loss, err = s.findLoss(ctx, m, cmp.Or(needs, &manifest.Needs{})); err != nil {
			return nil, err
		}
	}
	if running.HasEnded() {
		return nil, manifest.Errorf(manifest.CodeUsage, "process %d ended while it was being checked", pid)
	}
	return m, ctx.Err()
}

// subject is a process that is being judged.
type subject struct {
	*procs.Running
	service *platforms.Service
	// options, system and hardware are those of whoever checks it.
	options  Options
	system   platforms.System
	hardware platforms.Hardware
}

// guise returns all that a stand-in takes from the process.
func (s *subject) guise() guise {
	g := guise{
		Options:  Options{Sysroot: s.options.Sysroot, Quick: s.options.Quick, Timeout: s.options.Timeout, Env: withoutSecrets(s.Variables)},
		Programs: []string{s.StartedAs, s.Program}, Loaded: s.Libraries, Started: s.Started, Dir: s.Dir,
		NoCode: s.withheldByUnit(platforms.Withheld{What: platforms.ResourceCode}).Setting != "", devices: true, mounts: true,
	}
	if s.Variables == nil {
		g.Options.Env = s.ownVariables()
	}
	return g
}

// withoutSecrets leaves out what no driver needs, and what a driver could print.
func withoutSecrets(variables []string) []string {
	return slices.DeleteFunc(append([]string{}, variables...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return redact.IsSecretName(name) && !families.IsRecorded(name)
	})
}

// ownVariables returns as few of the checker's variables as give the same devices, since the stand-in is another's.
func (s *subject) ownVariables() []string {
	return slices.DeleteFunc(withoutSecrets(environ.Env(s.options.Env).List()), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return runtime.GOOS != "windows" && name != "PATH" && !families.IsWatched(name)
	})
}

// withheldByUnit adds the setting of the process's unit that explains a lack, if one does.
func (s *subject) withheldByUnit(lack platforms.Withheld) platforms.Withheld {
	if s.service != nil {
		if i := slices.IndexFunc(s.service.Withheld, func(w platforms.Withheld) bool { return w.What == lack.What && w.Path == lack.Path }); i >= 0 {
			lack.Setting, lack.Value = s.service.Withheld[i].Setting, s.service.Withheld[i].Value
		}
	}
	return lack
}

// probe returns the stand-in's machine, or an empty one that says why there is none.
func (s *subject) probe(ctx context.Context) *platforms.Machine {
	var m *platforms.Machine
	var why platforms.Unprobed
	var detail string
	switch {
	case s.Closed:
		why = platforms.UnprobedClosed
	case s.OtherBits:
		why = platforms.UnprobedOtherBits
	default:
		var err error
		if m, err = s.standIn(ctx, s.guise()); errors.Is(err, os.ErrPermission) && s.system.Rights != platforms.RightsRoot {
			why = platforms.UnprobedMounts
		} else if errors.Is(err, errOtherAccount) {
			why = platforms.UnprobedAccount
		} else if err != nil {
			why, detail = platforms.UnprobedFailed, err.Error()
		}
	}
	if m == nil {
		m = &platforms.Machine{Schema: platforms.SchemaVersion, Source: platforms.SourceProbe, OS: runtime.GOOS, Arch: runtime.GOARCH, System: s.system}
		m.Process = &platforms.Process{Loader: loaderAmong(s.Libraries).Path, Unprobed: why, Detail: detail}
	}
	p := m.Process
	p.PID, p.Program, p.Account, p.Service, p.SandboxApp, p.Notebook, p.Filtered = s.PID, s.Program, s.Account, s.service, s.SandboxApp, s.Notebook, s.Filtered
	if p.Unprobed != "" {
		return m
	}
	if p.Contained = m.System.Sandbox == "" && s.isContained(); p.Contained {
		m.System.Container = cmp.Or(m.System.Container, "container")
	} else {
		m.System.User, m.System.Rights, m.System.ReadOnly = s.Account, s.system.Rights, s.system.ReadOnly // The checker follows the advice.
	}
	m.Services, m.Sandboxed, p.Unopened = nil, nil, s.unopenedDrivers(m)
	for i, lack := range m.System.Withheld {
		m.System.Withheld[i] = s.withheldByUnit(lack)
	}
	if s.Variables == nil {
		p.Unmatched = append(p.Unmatched, platforms.DiffersInVariables)
	} else if s.AtStart != nil {
		p.SetLater = differingVariables(s.AtStart, s.Variables)
	}
	return m
}

// unopenedDrivers finds the GPU drivers that the process has loaded to no effect. They keep a device file open from the
// moment that they list a device.
func (s *subject) unopenedDrivers(m *platforms.Machine) (drivers []string) {
	for i := range m.Devices {
		d := &m.Devices[i]
		nodes := slices.DeleteFunc(slices.Clone(m.Hardware.Nodes), func(n platforms.Node) bool { return !opens(d, n.Path) })
		isOpen := slices.ContainsFunc(nodes, func(n platforms.Node) bool { return slices.Contains(s.Open, realPath(s.options.Sysroot)+n.Path) })
		if len(nodes) > 0 && !isOpen && d.Visible && slices.Contains(m.Process.Drivers, d.Driver) && !slices.Contains(drivers, d.Driver) {
			drivers = append(drivers, d.Driver)
		}
	}
	return drivers
}

// differingVariables names the variables of drivers and loaders that two lists do not agree on.
func differingVariables(a, b environ.Env) []string {
	inA, inB := variablesWhere(a, families.IsRecorded), variablesWhere(b, families.IsRecorded)
	names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(inA)), maps.Keys(inB)))))
	return slices.DeleteFunc(names, func(name string) bool {
		valueA, setA := inA[name]
		valueB, setB := inB[name]
		return valueA == valueB && setA == setB
	})
}
