package installer

import (
	"context"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// Match is a plugin that a search found, and how it would fare if it were installed by itself.
type Match struct {
	// Manifest is that of the newest release that is not yanked, or of the newest if all are.
	// It has only a name and a version if no release can be read.
	Manifest *manifest.Manifest
	// Plugin is its name. It has a Plan, or a Failure that says why not, and Brief sums that up.
	Plugin  string
	Plan    *resolver.Plan
	Failure error
	Brief   check.Brief
}

// Search returns, by name, the plugins of the indexes that have all the words in their name, summary or licence.
// It changes nothing in the prefix.
func (p *Prefix) Search(ctx context.Context, words []string, options Options) (matches []Match, result *Result, err error) {
	result, err = p.do(ctx, options, func(j *job) error {
		if len(j.settings.Indexes) == 0 {
			return manifest.Errorf(manifest.CodeUsage, "there is no index to search").WithFix("name one with --index DIR|FILE|URL")
		}
		index, err := catalog.Open(ctx, j.client, catalog.Sources{Indexes: j.settings.Indexes, Trust: j.settings.Trust})
		if err != nil {
			return err
		}
		j.result.Findings = append(j.result.Findings, index.Findings()...)
		for _, name := range index.Names() {
			if m := newestUsable(index.Releases(name)); mentionsAll(m, words) {
				matches = append(matches, Match{Manifest: m, Plugin: name})
			}
		}
		if len(matches) == 0 {
			return nil
		}
		if err := j.probe(ctx, probes.ReadOnly); err != nil {
			return err
		}
		request := resolver.Request{Index: index, Hosts: j.settings.Hosts, Machine: j.forPrefix(), Prereleases: options.Prereleases}
		if !j.isImage() {
			request.Choice = j.target.Stored.On(request.Machine)
		}
		for i := range matches {
			match := &matches[i]
			request.Wants = []manifest.Requirement{{Name: match.Plugin}}
			match.Plan, match.Failure = j.withKernels(ctx, func() (*resolver.Plan, error) { return resolver.Resolve(request) })
			if err := ctx.Err(); err != nil {
				return err
			}
			match.Brief = briefOf(match)
		}
		return nil
	})
	return matches, result, err
}

// briefOf summarises the release that would be installed. If no release would run here, it describes the newest.
func briefOf(match *Match) check.Brief {
	b := check.BriefOfPlugin(match.Plugin, match.Plan, match.Failure)
	if !b.Runs() {
		b.Version, b.Artifact, b.Yanked = versionOf(match.Manifest), "", match.Manifest.Yanked
	}
	if b.Yanked != "" {
		b.Reason = "it was yanked (" + b.Yanked + ")"
	}
	return b
}

// newestUsable returns the manifest that stands for a plugin's releases, which come newest first.
func newestUsable(releases []*manifest.Release) *manifest.Manifest {
	var fallback *manifest.Manifest
	for _, release := range releases {
		switch m, err := release.Manifest(); {
		case err != nil:
		case m.Yanked == "" && m.Version.Prerelease() == "":
			return m
		case fallback == nil || fallback.Yanked != "" && m.Yanked == "":
			fallback = m
		}
	}
	if fallback == nil && len(releases) > 0 {
		return &manifest.Manifest{Name: releases[0].Name, Version: releases[0].Version}
	}
	return fallback
}

func mentionsAll(m *manifest.Manifest, words []string) bool {
	if m == nil {
		return false
	}
	text := strings.ToLower(m.Name + "\n" + m.Summary + "\n" + m.License)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) })
}
