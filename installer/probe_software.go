package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// probeAs returns the machine as some software sees it, and completes the options that show it so. That takes a second
// probe only where a driver does not load beside every libstdc++.
func (j *job) probeAs(ctx context.Context, s *app.Software, options *probe.Options) (*platforms.Machine, error) {
	m, err := j.probes.For(ctx, *options, probes.ReadOnly)
	if err != nil || !slices.ContainsFunc(m.Drivers, func(d platforms.Driver) bool { return d.OwnCXX != "" }) {
		return m, err
	}
	if library := s.CXXRuntime(); library != "" {
		options.Libraries = []string{library}
	}
	return j.probes.For(ctx, *options, probes.ReadOnly)
}
