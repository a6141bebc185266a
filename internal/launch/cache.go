package launch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/platforms/probe"
)

const (
	// cacheFolder carries the version of what lies in it.
	cacheFolder = "launch-v2"
	// recordPrefix starts the name of a probe's file. Those named probe-* may hold other programs' secrets, and are deleted.
	recordPrefix = "machine-v1-"
	// cacheLife is how long a probe is kept. A reboot has usually made it useless by then.
	cacheLife = 14 * 24 * time.Hour
	// firstRetry is how long a probe that found a fault is trusted at first.
	firstRetry = 10 * time.Minute
)

// cache is the last probe of the machine as it is now. It is stored under the machine's fingerprint, which is
// taken before anything is probed, so a stale one is never found.
type cache struct {
	record
	options   probe.Options
	dir, name string
	changed   bool
}

// record is the stored part of a cache.
type record struct {
	Machine *platforms.Machine `json:"machine"`
	// Tested is whether Machine has the test kernel's results.
	Tested bool `json:"tested"`
	// Probed is when Machine was taken, and Since when the fingerprint was first probed.
	Probed time.Time `json:"probed"`
	Since  time.Time `json:"since"`
	// HungAfter is the deadline that something missed, or zero.
	HungAfter time.Duration `json:"hung_after,omitempty"`
	// Lasting is whether the faults outlived a probe that a recheck had called for. They are not rechecked again.
	Lasting bool `json:"lasting,omitempty"`
	// Views holds the launches that have been measured, by their drivers.
	Views map[string]cachedView `json:"views"`
}

func newCache(options probe.Options) (*cache, error) {
	fingerprint, err := probe.Fingerprint(options)
	if options.Timeout == 0 {
		options.Timeout = probe.DefaultTimeout
	}
	return &cache{options: options, name: recordPrefix + digest(fingerprint) + ".json"}, err
}

// load reports whether the folder has this cache's record, and makes it the cache's folder either way.
func (c *cache) load(root string) bool {
	c.dir = filepath.Join(root, cacheFolder)
	data, err := durable.ReadFile(filepath.Join(c.dir, c.name))
	if err != nil || json.Unmarshal(data, &c.record) != nil {
		c.record = record{}
		return false
	}
	return true
}

// openCache looks in the user's cache folder, then in the scratch folder that serves users who cannot write there.
// With neither, the cache has no folder and keeps nothing.
func openCache(options probe.Options) (*cache, error) {
	c, err := newCache(options)
	if err != nil {
		return nil, err
	}
	for _, findRoot := range []func() (string, error){func() (string, error) { return cacheRoot(options) }, probe.ScratchDir} {
		if root, err := findRoot(); err == nil && (c.load(root) || hasRoom(c.dir)) {
			return c, nil
		}
	}
	c.dir = ""
	return c, nil
}

func cacheRoot(options probe.Options) (string, error) {
	if dir := cmp.Or(options.CacheDir, download.CacheDir()); dir != "" {
		return dir, nil
	}
	return "", os.ErrNotExist
}

// hasRoom makes the folder and tries a write in it. A full disk may still take an empty file.
func hasRoom(dir string) bool {
	if os.MkdirAll(dir, 0o700) != nil {
		return false
	}
	file, err := os.CreateTemp(dir, "trial-")
	if err != nil {
		return false
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, 32<<10))
	return file.Close() == nil && err == nil
}

// Probe looks at the machine afresh, and keeps the answer for the launches that follow.
func Probe(ctx context.Context, options probe.Options) (*platforms.Machine, error) {
	c, err := openCache(options)
	if err != nil {
		return nil, err
	}
	machine, err := c.probe(ctx)
	c.save()
	return machine, err
}

// Reprobe is Probe for callers that must create nothing: it only corrects an answer that is kept already,
// such as one from a moment when a driver hung.
func Reprobe(ctx context.Context, options probe.Options) (*platforms.Machine, error) {
	// The search may overlap the probe: should a driver change meanwhile, the new fingerprint has nothing to correct.
	var kept *cache
	var search sync.WaitGroup
	search.Go(func() {
		if root, err := cacheRoot(options); err == nil && locate.IsFolder(filepath.Join(root, cacheFolder)) {
			if c, err := newCache(options); err == nil && c.load(root) {
				kept = c
			}
		}
		go diagnose.Warm()
	})
	machine, err := probe.Run(ctx, options)
	if search.Wait(); err == nil && kept != nil {
		kept.keep(machine)
		kept.save()
	}
	return machine, err
}

func (c *cache) probe(ctx context.Context) (*platforms.Machine, error) {
	go diagnose.Warm()
	machine, err := probe.Run(ctx, c.options)
	if err == nil {
		c.keep(machine)
	}
	return machine, err
}

// keep records a fresh answer. A quick look must not wipe out the knowledge that a device hangs in its first kernel.
func (c *cache) keep(machine *platforms.Machine) {
	if c.options.Quick && c.Tested || digest(machine) == digest(c.Machine) && !c.hasFault() {
		return
	}
	since := c.Since
	if c.Machine == nil || !c.hasFault() {
		since = time.Now()
	}
	c.record, c.changed = record{Machine: machine, Tested: !c.options.Quick, Probed: time.Now(), Since: since}, true
	if slices.ContainsFunc(outcomes(machine), func(o platforms.Outcome) bool { return o.State == platforms.StateHung }) {
		c.HungAfter = c.options.Timeout
	}
}

// machine returns the last probe, unless a fault in it may have passed.
func (c *cache) machine(ctx context.Context) (*platforms.Machine, error) {
	// The wait doubles, so that a fault which stays costs ever fewer launches a probe.
	expired := time.Since(c.Probed) > max(firstRetry, c.Probed.Sub(c.Since))
	if c.Machine == nil || c.hasFault() && expired || c.HungAfter != 0 && c.HungAfter < c.options.Timeout {
		c.options.Quick = c.options.Quick && !c.Tested
		return c.probe(ctx)
	}
	if c.Lasting {
		return c.Machine, nil
	}
	if changed, err := probe.Recheck(ctx, c.options, c.Machine); err != nil || !changed {
		return c.Machine, err
	}
	faults := countBroken(c.Machine)
	c.options.Quick = c.options.Quick && !c.Tested
	machine, err := c.probe(ctx)
	c.Lasting = err == nil && faults > 0 && countBroken(machine) == faults
	return machine, err
}

// hasFault reports whether anything failed, or a card or the whole machine showed no device.
func (c *cache) hasFault() bool {
	m := c.Machine
	idle := func(card platforms.Card) bool {
		return !slices.ContainsFunc(m.Devices, func(d platforms.Device) bool { return d.Card == card.Address })
	}
	return c.HungAfter != 0 || len(m.Devices) == 0 || countBroken(m) > 0 || slices.ContainsFunc(m.Hardware.Cards, idle)
}

func countBroken(m *platforms.Machine) int {
	return len(slices.DeleteFunc(outcomes(m), func(o platforms.Outcome) bool { return !o.Broken() }))
}

func outcomes(m *platforms.Machine) []platforms.Outcome {
	all := []platforms.Outcome{m.Loader.Outcome}
	for _, driver := range m.Drivers {
		all = append(all, driver.Outcome)
	}
	for _, device := range m.Devices {
		all = append(all, device.Selftest)
	}
	for _, experiment := range m.Experiments {
		if experiment.Outcome.State == platforms.StateHung {
			all = append(all, experiment.Outcome)
		}
	}
	return all
}

// save is best effort: without it the next launch is slower, and no less right.
func (c *cache) save() {
	if !c.changed || c.dir == "" {
		return
	}
	files, _ := os.ReadDir(c.dir)
	for _, file := range files {
		info, err := file.Info()
		if err == nil && !file.IsDir() && (time.Since(info.ModTime()) > cacheLife || strings.HasPrefix(file.Name(), "probe-")) {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
	data, _ := json.Marshal(c.record) // It is plain data.
	if path := filepath.Join(c.dir, c.name); durable.WriteFile(path, data, 0o600) != nil {
		_ = os.Remove(path) // What it holds has been found wrong.
	}
}

// digest returns a short name for plain data.
func digest(value any) string {
	data, _ := json.Marshal(value)
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}
