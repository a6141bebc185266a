package probes

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

const (
	// cacheFolder holds the records and the vendors folders. Shells keep the names of those for weeks, so it never moves.
	cacheFolder = "launch-v2"
	// recordPrefix starts the name of a record, and carries its version. Those named probe-* may hold other programs'
	// secrets, and are deleted.
	recordPrefix = "machine-v1-"
	// cacheLife is how long a record is kept. A reboot has usually made it useless by then.
	cacheLife = 14 * 24 * time.Hour
	// firstRetry is how long a probe that found a fault is trusted at first.
	firstRetry = 10 * time.Minute
)

// record is the last probe of the machine as it is now. It is stored under the machine's fingerprint, which is
// taken before anything is probed, so a stale one is never found.
type record struct {
	Machine *platforms.Machine `json:"machine"`
	// Tested is whether Machine has the test kernel's results.
	Tested bool `json:"tested"`
	// Probed is when Machine was taken, and Since when the fingerprint was first probed.
	Probed time.Time `json:"probed"`
	Since  time.Time `json:"since"`
	// Rechecked is when its faults were last seen again.
	Rechecked time.Time `json:"rechecked,omitzero"`
	// HungAfter is the deadline that something missed, or zero.
	HungAfter time.Duration `json:"hung_after,omitempty"`
	// Lasting is whether the faults outlived a probe that a recheck had called for. They are not rechecked again.
	Lasting bool `json:"lasting,omitempty"`
	// Views holds the launches that have been measured, by their drivers.
	Views map[string]cachedView `json:"views"`
}

// open reads the record, once. It looks in the user's cache folder, then in the scratch folder that serves users who
// cannot write there. With neither, the entry has no folder and keeps nothing.
func (e *entry) open() error {
	if e.isOpen {
		return nil
	}
	if err := e.findName(); err != nil {
		return err
	}
	e.isOpen = true
	if root := e.root(); root != "" && (e.load(root) || hasRoom(e.dir)) {
		return nil
	}
	if root, err := probe.ScratchDir(); err != nil || !e.load(root) && !hasRoom(e.dir) {
		e.dir = ""
	}
	return nil
}

// openExisting is open for a caller that must create nothing. It reports whether there is a record.
func (e *entry) openExisting() bool {
	if root := e.root(); !e.isOpen && root != "" && locate.IsFolder(filepath.Join(root, cacheFolder)) {
		e.isOpen = e.findName() == nil && e.load(root)
	}
	return e.isOpen
}

func (e *entry) root() string { return cmp.Or(e.options.CacheDir, download.CacheDir()) }

func (e *entry) findName() error {
	fingerprint, err := probe.Fingerprint(e.options)
	e.name = recordPrefix + digest(fingerprint) + ".json"
	return err
}

// load reports whether the folder has the record, and makes it the entry's folder either way.
func (e *entry) load(root string) bool {
	e.dir = filepath.Join(root, cacheFolder)
	e.record = record{}
	data, err := durable.ReadFile(filepath.Join(e.dir, e.name))
	if err != nil || json.Unmarshal(data, &e.record) != nil {
		e.record = record{}
		return false
	}
	return true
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

// keep stores a fresh answer. A quick look must not wipe out the knowledge that a device hangs in its first kernel.
func (e *entry) keep(m *platforms.Machine, tested bool) {
	r := &e.record
	if !tested && r.Tested || tested == r.Tested && digest(m) == digest(r.Machine) && !r.hasFault() {
		return
	}
	since := r.Since
	if r.Machine == nil || !r.hasFault() {
		since = time.Now()
	}
	*r = record{Machine: withOwnDevices(m), Tested: tested, Probed: time.Now(), Since: since}
	if slices.ContainsFunc(outcomes(m), func(o platforms.Outcome) bool { return o.State == platforms.StateHung }) {
		r.HungAfter = e.options.Timeout
	}
	e.save()
}

// withOwnDevices copies a machine and its devices, without kernel results. Callers add those to their own machine
// later, and they must not reach the cache.
func withOwnDevices(m *platforms.Machine) *platforms.Machine {
	own := *m
	own.Devices = slices.Clone(m.Devices)
	for i := range own.Devices {
		own.Devices[i].Kernels = nil
	}
	return &own
}

// isDoubtful reports whether a launch should look again before it trusts the record.
func (r *record) isDoubtful(timeout time.Duration) bool {
	return r.isOverdue(timeout) || !r.Lasting && (countBroken(r.Machine) > 0 || !slices.ContainsFunc(r.Machine.Devices, func(d platforms.Device) bool { return d.Usable() }))
}

// isOverdue reports whether a fault in the record has been trusted for long enough, or under too short a deadline.
func (r *record) isOverdue(timeout time.Duration) bool {
	// The wait doubles, so that a fault which stays costs ever fewer launches a probe.
	expired := time.Since(r.Probed) > max(firstRetry, r.Probed.Sub(r.Since))
	return r.hasFault() && expired || r.HungAfter != 0 && r.HungAfter < timeout
}

// hasFault reports whether anything failed, or a card or the whole machine showed no device.
func (r *record) hasFault() bool {
	m := r.Machine
	idle := func(card platforms.Card) bool {
		return !slices.ContainsFunc(m.Devices, func(d platforms.Device) bool { return d.Card == card.Address })
	}
	return r.HungAfter != 0 || len(m.Devices) == 0 || countBroken(m) > 0 || slices.ContainsFunc(m.Hardware.Cards, idle)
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
func (e *entry) save() {
	if e.dir == "" {
		return
	}
	files, _ := os.ReadDir(e.dir)
	for _, file := range files {
		info, err := file.Info()
		if err == nil && !file.IsDir() && (time.Since(info.ModTime()) > cacheLife || strings.HasPrefix(file.Name(), "probe-")) {
			_ = os.Remove(filepath.Join(e.dir, file.Name()))
		}
	}
	data, _ := json.Marshal(e.record) // It is plain data.
	if path := filepath.Join(e.dir, e.name); durable.WriteFile(path, data, 0o600) != nil {
		_ = os.Remove(path) // What it holds has been found wrong.
	}
}

// digest returns a short name for plain data.
func digest(value any) string {
	data, _ := json.Marshal(value)
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}
