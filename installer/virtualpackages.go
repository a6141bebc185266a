package installer

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// virtualCacheFile carries the version of its format.
const virtualCacheFile = "virtual-packages-v1.json"

type virtualCache struct {
	Fingerprint string                    `json:"fingerprint"`
	Packages    []resolver.VirtualPackage `json:"packages"`
}

// VirtualPackages returns this machine's [resolver.VirtualPackages]. conda asks at every solve, so no kernel
// is run, and the answer is reused until the drivers, their variables or the boot change.
func VirtualPackages(ctx context.Context, options probe.Options) ([]resolver.VirtualPackage, error) {
	options.Quick, options.Env = true, launch.Outside(options.Env)
	fingerprint, err := probe.Fingerprint(options)
	if err != nil {
		return nil, err
	}
	var cached virtualCache
	dir := cmp.Or(options.CacheDir, download.CacheDir())
	file := filepath.Join(dir, virtualCacheFile)
	if data, err := durable.ReadFile(file); dir != "" && err == nil && json.Unmarshal(data, &cached) == nil && cached.Fingerprint == fingerprint {
		return cached.Packages, nil
	}
	machine, err := probe.Run(ctx, options)
	if err != nil {
		return nil, err
	}
	cached = virtualCache{fingerprint, resolver.VirtualPackages(machine)}
	if dir != "" && os.MkdirAll(dir, 0o700) == nil {
		data, _ := json.Marshal(cached)          // It is plain data.
		_ = durable.WriteFile(file, data, 0o600) // Without it the next call is only slower.
	}
	return cached.Packages, nil
}
