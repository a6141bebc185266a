package kernels

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// cacheFolder carries the version of what lies in it.
const cacheFolder = "kernels-v1"

// cache keeps one file for each kernel on each device, named after the driver and the source.
// It is best effort: without it kernels are built again.
type cache struct {
	root    string
	probed  probe.Options
	machine *platforms.Machine
	timeout time.Duration
	test    bool
	// stamps holds each device's probe.CompilerStamp, by id.
	stamps map[string]string
}

// entry is what a file holds.
type entry struct {
	platforms.KernelResult
	Timeout time.Duration `json:"timeout"`
}

func newCache(m *platforms.Machine, options Options) *cache {
	return &cache{root: cmp.Or(options.Probe.CacheDir, download.CacheDir()), probed: options.Probe, machine: m, timeout: cmp.Or(options.Probe.Timeout, probe.DefaultTimeout), test: options.Test, stamps: map[string]string{}}
}

// file returns "" if the user has no cache folder.
func (c *cache) file(d *platforms.Device, k *manifest.Kernel) string {
	if c.root == "" {
		return ""
	}
	if c.stamps[d.ID] == "" {
		c.stamps[d.ID] = probe.CompilerStamp(c.probed, c.machine, d)
	}
	const nameLength = 32
	return filepath.Join(c.root, cacheFolder, c.stamps[d.ID][:nameLength], k.Digest()[:nameLength]+".json")
}

// load passes over a hang that a longer deadline might end, if this call could find that out.
func (c *cache) load(d *platforms.Device, k *manifest.Kernel) (platforms.KernelResult, bool) {
	var e entry
	data, err := durable.ReadFile(c.file(d, k))
	if err != nil || json.Unmarshal(data, &e) != nil || e.Outcome.State == "" {
		return e.KernelResult, false
	}
	worthRetrying := e.Outcome.State == platforms.StateHung && c.timeout > e.Timeout && (c.test || !e.Ran)
	return e.KernelResult, !worthRetrying
}

func (c *cache) save(d *platforms.Device, k *manifest.Kernel, result platforms.KernelResult) {
	file := c.file(d, k)
	if file == "" || isTransient(result.Outcome) || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	data, _ := json.Marshal(entry{result, c.timeout}) // It is plain data.
	_ = durable.WriteFile(file, data, 0o600)
}

// isTransient reports whether a failure may be due to another program that holds the device or its memory.
func isTransient(o platforms.Outcome) bool {
	switch o.Call {
	case "clCreateContext", "clCreateCommandQueue", "clCreateBuffer", "clCreateImage2D":
		return o.Broken()
	}
	return false
}
