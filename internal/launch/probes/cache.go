// Package probes is the one way to the probe. It remembers answers for the rest of a call, and on disk for later launches.
package probes

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Policy says how new an answer must be, and whether it may be stored.
type Policy int

// The policies.
const (
	// Fresh probes, and stores the answer for the launches that follow.
	Fresh Policy = iota
	// ReadOnly probes and creates nothing. It only corrects an answer that is stored already.
	ReadOnly
	// Reuse takes the stored answer, unless a fault in it may have passed.
	Reuse
	// Stored takes the stored answer as it is, and so loads no driver while there is one.
	Stored
)

// Cache serves one call. The zero value is ready for use.
type Cache struct {
	// OnProbe, if set, is called before each probe.
	OnProbe func()
	// OnWait, if set, is told once what the call is waiting for, when that has lasted some seconds.
	OnWait  func(what string)
	waited  sync.Once
	entries map[string]*entry
}

// entry is what is known of the machine through one loader.
type entry struct {
	options probe.Options
	// machine is this call's answer. tested is whether it has the test kernel's results, and fresh whether this call probed.
	machine       *platforms.Machine
	tested, fresh bool

	record    record
	isOpen    bool
	dir, name string
}

func (c *Cache) entry(options probe.Options) *entry {
	loader, err := filepath.EvalSymlinks(options.Loader)
	if err != nil {
		loader = options.Loader
	}
	key := digest([]any{options.App, loader, options.Libraries, options.Packages, options.Env})
	if c.entries == nil {
		c.entries = map[string]*entry{}
	}
	if c.entries[key] == nil {
		options.Timeout = cmp.Or(options.Timeout, probe.DefaultTimeout)
		c.entries[key] = &entry{options: options}
	}
	return c.entries[key]
}

// Forget drops this call's answers, after it has changed a driver, an entry or a loader.
func (c *Cache) Forget() { c.entries = nil }

// For returns the machine as the options show it. A call that asks the same twice gets the same answer.
func (c *Cache) For(ctx context.Context, options probe.Options, policy Policy) (*platforms.Machine, error) {
	e, test := c.entry(options), !options.Quick
	if e.machine != nil && (e.tested || !test) && (e.fresh || policy == Reuse || policy == Stored) {
		return e.machine, nil
	}
	if policy == ReadOnly {
		return c.probeReadOnly(ctx, e, test)
	}
	if err := e.open(); err != nil {
		return nil, err
	}
	isMissing := func() bool { return e.record.Machine == nil || test && !e.record.Tested }
	if asked := time.Now(); policy == Fresh || isMissing() || policy == Reuse && e.record.isDoubtful(e.options.Timeout) {
		defer c.takeTurn(ctx, e)()
		if policy == Fresh || isMissing() {
			return c.probe(ctx, e, test)
		}
		// An answer that came while this call waited is as new as its own would be.
		if policy == Reuse && e.record.Probed.Before(asked) && e.record.Rechecked.Before(asked) {
			if m, err := c.probeIfFaultPassed(ctx, e); m != nil || err != nil {
				return m, err
			}
		}
	}
	e.machine, e.tested = withOwnDevices(e.record.Machine), e.record.Tested
	return e.machine, nil
}

func (c *Cache) run(ctx context.Context, e *entry, test bool) (*platforms.Machine, error) {
	if c.OnProbe != nil {
		c.OnProbe()
	}
	defer c.tellOfWait("the OpenCL drivers. One that hangs is given up after " + e.options.Timeout.String())()
	options := e.options
	options.Quick = !test
	m, err := probe.Run(ctx, options)
	e.machine, e.tested, e.fresh = m, test, true
	return m, err
}

func (c *Cache) probe(ctx context.Context, e *entry, test bool) (*platforms.Machine, error) {
	go diagnose.Warm()
	m, err := c.run(ctx, e, test)
	if err == nil {
		e.keep(m, test)
	}
	return m, err
}

func (c *Cache) probeReadOnly(ctx context.Context, e *entry, test bool) (*platforms.Machine, error) {
	// The search may overlap the probe: should a driver change meanwhile, the new fingerprint has nothing to correct.
	var isStored bool
	var search sync.WaitGroup
	search.Go(func() {
		isStored = e.openExisting()
		go diagnose.Warm()
	})
	m, err := c.run(ctx, e, test)
	if search.Wait(); err == nil && isStored {
		e.keep(m, test)
	}
	return m, err
}

// probeIfFaultPassed returns nil while the record can be trusted.
func (c *Cache) probeIfFaultPassed(ctx context.Context, e *entry) (*platforms.Machine, error) {
	r := &e.record
	if r.isOverdue(e.options.Timeout) {
		return c.probe(ctx, e, r.Tested)
	}
	if r.Lasting {
		return nil, nil
	}
	if changed, err := probe.Recheck(ctx, e.options, r.Machine); err != nil {
		return nil, err
	} else if !changed {
		if countBroken(r.Machine) > 0 {
			r.Rechecked = time.Now()
			e.save()
		}
		return nil, nil
	}
	faults := countBroken(r.Machine)
	m, err := c.probe(ctx, e, r.Tested)
	if err == nil && faults > 0 && countBroken(m) == faults {
		r.Lasting = true
		e.save()
	}
	return m, err
}
