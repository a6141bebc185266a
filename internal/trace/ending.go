package trace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/clresolve/clresolve/platforms"
)

// underWay returns the calls that a process is in. Opening a driver counts as one.
func (h *header) underWay() []call {
	calls := slices.DeleteFunc(slices.Clone(h.Calls[:]), func(c call) bool { return c.Busy == 0 })
	if h.Loading[0] != 0 {
		opening := call{Serial: uint32(len(text(h.Loading[:])))}
		copy(opening.Name[:], CallOpen)
		calls = append(calls, opening)
	}
	return calls
}

// ending returns how a process ended, if that was in a call or by a crash. waited tells how long a call had lasted.
func (r *record) ending(p *Process, t *Trace, waited func(call) time.Duration, patience time.Duration) *Failure {
	calls := r.underWay()
	slices.SortStableFunc(calls, func(a, b call) int { return cmp.Compare(waited(b), waited(a)) })
	on := func(thread uint64) int {
		return slices.IndexFunc(calls, func(c call) bool { return thread != 0 && c.Thread == thread })
	}
	f := &Failure{State: platforms.StateCrashed, Final: true}
	var at int
	switch {
	case r.Fault != 0 && (faultsAreFatal || r.ExitThread == 0 && !t.Stopped):
		f.Detail, f.Faulted, at = faultName(r.Fault), r.Fault != uint32(syscall.SIGABRT), max(0, on(r.FaultThread))
		// An abort is always raised inside the C library.
		if module := r.file(&r.FaultModule); !strings.HasPrefix(filepath.Base(module), "libc.so") && !strings.HasPrefix(filepath.Base(module), "libc-") {
			f.Module = module
		}
	case on(r.ExitThread) >= 0:
		f.Detail, at = "the driver ended the process", on(r.ExitThread)
	case len(calls) == 0 || r.ExitThread != 0:
		return nil
	case t.Stopped && waited(calls[0]) >= patience:
		f.State, f.Detail = platforms.StateHung, "no answer within "+waited(calls[0]).Round(time.Second).String()
	case t.Succeeded():
		f.State, f.Waited = "", waited(calls[0]).Round(pollEvery)
		f.Detail = "ended after " + f.Waited.String()
	default: // The program has a handler of its own, or was killed at once.
		f.Detail = t.Ending()
	}
	if len(calls) == 0 {
		if f.CalledNull = r.CalledNull != 0; f.CalledNull {
			f.device = int(r.Current)
		}
		if slices.ContainsFunc(p.Drivers, func(d Driver) bool { return d.Library == f.Module }) {
			f.Driver = f.Module
		}
		return f
	}
	c := calls[at]
	f.Call, f.Driver, f.device = strings.ToValidUTF8(text(c.Name[:]), ""), p.driver(c.Driver), int(c.Device)
	switch f.Call {
	case CallOpen:
		f.Driver = r.file(&r.Loading)
	case CallBuild, "clCompileProgram":
		last := min(r.BuildCount, uint32(len(r.Builds)))
		if r.addBuild(f, last); last > 0 {
			p.Builds[last-1].OK = false
		}
	}
	return f
}
