package conda

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// Forge gets packages from conda-forge, and no other channel, through a tool that runs with the user's own
// settings: mirrors, proxies, certificates, credentials and package cache.
type Forge struct {
	Tool string
	// Offline keeps the tool to what it has cached.
	Offline bool
}

// Record is what the tools say of one package.
type Record struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	URL     string `json:"url"`
	SHA256  string `json:"sha256"`
	// Dist is NAME-VERSION-BUILD. Only conda gives it, and only where it gives no URL.
	Dist string `json:"dist_name"`
}

// Solve returns the packages of a new environment with the specs. It downloads none of them.
func (f Forge) Solve(ctx context.Context, specs []string) ([]Record, error) {
	scratch, err := os.MkdirTemp("", "clresolve-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	output, err := f.create(ctx, filepath.Join(scratch, "env"), specs, "--dry-run")
	if err != nil {
		return nil, err
	}
	var plan struct {
		Actions struct{ Link, Fetch []Record }
	}
	if err := json.Unmarshal(output, &plan); err != nil {
		return nil, fmt.Errorf("reading the answer of %s: %w", filepath.Base(f.Tool), err)
	}
	// conda describes a package in full only if it has yet to fetch it. Its cache describes the others.
	records := plan.Actions.Link
	var caches []string
	for i, r := range records {
		if k := slices.IndexFunc(plan.Actions.Fetch, func(other Record) bool { return other.Name == r.Name }); k >= 0 {
			r = plan.Actions.Fetch[k]
		}
		if r.URL == "" && caches == nil {
			if caches, err = f.caches(ctx); err != nil {
				return nil, err
			}
		}
		for _, cache := range caches {
			if r.URL == "" {
				_ = readJSON(filepath.Join(cache, r.Dist, "info", "repodata_record.json"), &r) // The next may have it.
			}
		}
		if records[i] = r; r.URL == "" || r.SHA256 == "" {
			return nil, fmt.Errorf("%s gives no SHA-256 digest for %s", filepath.Base(f.Tool), r.Name)
		}
	}
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(a.Name, b.Name) })
	return records, nil
}

func (f Forge) caches(ctx context.Context) ([]string, error) {
	var config struct {
		Dirs []string `json:"pkgs_dirs"`
	}
	output, err := child.Run(ctx, child.Command{Args: []string{f.Tool, "config", "--show", "pkgs_dirs", "--json"}})
	if err == nil {
		err = json.Unmarshal(output, &config)
	}
	return config.Dirs, err
}

// Install creates the environment target with exactly these packages, which an earlier Solve gave.
func (f Forge) Install(ctx context.Context, packages []manifest.CondaPackage, target string) error {
	var specs, dists []string
	for _, pkg := range packages {
		name, err := FileName(pkg.URL)
		parts := strings.Split(stem(name), "-")
		last := len(parts) - 1
		if err != nil || last < 2 || parts[0] == "" {
			return manifest.Errorf(manifest.CodeManifestInvalid, "%s is not the URL of a conda package", redact.URL(pkg.URL))
		}
		specs = append(specs, strings.Join(parts[:last-1], "-")+"="+parts[last-1]+"="+parts[last])
		dists = append(dists, stem(name))
	}
	// With hard links, a change in any other environment would change these files too.
	_, err := f.create(ctx, target, specs, "--copy")
	if err != nil && ctx.Err() == nil && !errors.Is(err, child.ErrDiskFull) {
		return manifest.Errorf(manifest.CodeDownloadFailed, "the driver could not be had from conda-forge: %w", err).
			WithFix("see that " + filepath.Base(f.Tool) + " can reach conda-forge, and try again")
	} else if err != nil {
		return err
	}
	// The tool has checked each file against the digest that it then records.
	for i, dist := range dists {
		var installed Record
		if err := readJSON(filepath.Join(target, "conda-meta", dist+".json"), &installed); err != nil {
			return err
		}
		if installed.SHA256 != packages[i].SHA256 {
			return manifest.Errorf(manifest.CodeDigestMismatch, "%s has the SHA-256 digest %s, but had %s when it was chosen", dist, installed.SHA256, packages[i].SHA256).
				WithFix("choose the driver's packages again", manifest.Own("upgrade"))
		}
	}
	return nil
}

func (f Forge) create(ctx context.Context, target string, specs []string, flag string) ([]byte, error) {
	args := []string{"create", flag, "--yes", "--prefix", target, "--override-channels", "--channel", "conda-forge"}
	if !isMamba(f.Tool) {
		args = append(args, "--no-default-packages")
	}
	if f.Offline {
		args = append(args, "--offline")
	}
	return Run(ctx, standaloneVariables(), f.Tool, append(args, specs...)...)
}

// Run runs a tool with the user's settings, and more variables, and returns its JSON. An error gives the tool's own reason.
func Run(ctx context.Context, variables []string, tool string, args ...string) ([]byte, error) {
	output, err := child.Run(ctx, child.Command{
		Args:     slices.Concat([]string{tool}, args, []string{"--json"}),
		Env:      append(os.Environ(), variables...),
		Graceful: true,
	})
	if err == nil || errors.Is(err, child.ErrDiskFull) {
		return output, err
	}
	type entry struct{ Level, Message string }
	var failure struct {
		Message string
		Log     []entry `json:"log_history"`
	}
	_ = json.Unmarshal(output, &failure) // If it wrote no JSON, err has its last words.
	if i := slices.IndexFunc(failure.Log, func(e entry) bool { return e.Level == "error" || e.Level == "critical" }); i >= 0 {
		failure.Message = failure.Log[i].Message
	}
	if failure.Message == "" {
		return nil, err
	}
	const longest = 60 // Words of the message to keep. The rest is general advice.
	words := strings.Fields(redact.Output(failure.Message, os.Environ()))
	return nil, fmt.Errorf("%s failed: %s", filepath.Base(tool), strings.Join(words[:min(len(words), longest)], " "))
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
