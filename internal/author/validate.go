// Package author writes manifests from real builds, and checks manifests against the builds that they describe.
//
// Its functions return text and findings. They write nothing but temporary files and the download cache.
package author

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// Options say what [Validate] checks.
type Options struct {
	// Paths are manifests' files and URLs, and folders to search for manifests. With none, the current folder is searched.
	Paths []string
	// Artifacts has each artifact fetched, unpacked and held against its manifest.
	Artifacts bool
	// Index, if not nil, is where each manifest's dependencies must be met.
	Index  *manifest.Index
	Client *download.Client
}

// Result is the verdict on one file.
type Result struct {
	// File is the path or URL, without credentials. Each finding's File is the same.
	File string
	// Source is the file's text, in UTF-8 with no byte order mark. It is empty if the file could not be read.
	Source string
	// Manifest is nil unless the file is a valid manifest.
	Manifest *manifest.Manifest
	Findings []manifest.Finding
}

// Validate checks manifests. What is wrong with a file, even that it is absent, is a finding in its result;
// the error is for a check that could not go on, such as a cancelled one.
func Validate(ctx context.Context, options Options) ([]Result, error) {
	paths := options.Paths
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var results []Result
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := manifestsAt(path)
		if err != nil {
			results = append(results, Result{File: path, Findings: findingsOf(err)})
		}
		for _, file := range files {
			if !seen[file] {
				seen[file], results = true, append(results, options.validate(ctx, file))
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
	}
	for _, result := range results {
		for i := range result.Findings {
			result.Findings[i].File = result.File
		}
	}
	return results, nil
}

func manifestsAt(path string) ([]string, error) {
	location, err := locate.Absolute(path)
	if err != nil || locate.IsRemote(location) {
		return []string{path}, nil // validate reports the error.
	}
	stat, err := os.Stat(location)
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s cannot be read: %w.", path, errors.Unwrap(err))
	}
	if !stat.IsDir() {
		return []string{path}, nil
	}
	files, err := manifest.FindManifests(location)
	if err == nil && len(files) == 0 {
		err = manifest.Errorf(manifest.CodeUsage, "There is no manifest in %s.", path).WithFix("write one", manifest.Own("init"))
	}
	// Files keep the folder's name as it was given, since CI annotates only relative paths.
	for i, file := range files {
		if inside, err := filepath.Rel(location, file); err == nil && !strings.HasPrefix(path, "file:") {
			files[i] = filepath.Join(path, inside)
		}
	}
	return files, err
}

func (o Options) validate(ctx context.Context, file string) Result {
	result := Result{File: redact.URL(file)}
	data, origin, err := readDocument(ctx, o.Client, file)
	if err == nil {
		result.Source = string(textfile.DecodeLossy(data))
		result.Manifest, err = manifest.Parse(data, origin)
		err = locate.ExplainNotManifest(file, err)
	}
	if err != nil {
		result.Findings = findingsOf(err)
		return result
	}
	m := result.Manifest
	result.Findings = manifest.Lint(m)
	if o.Index != nil {
		result.Findings = append(result.Findings, unmetDependencies(m, o.Index)...)
	}
	if o.Artifacts {
		for i := range m.Artifacts {
			result.Findings = append(result.Findings, checkArtifact(ctx, o.Client, m, i)...)
		}
	}
	return result
}

// readDocument reads a small text file that a user named.
func readDocument(ctx context.Context, client *download.Client, name string) (data []byte, origin string, err error) {
	location, err := locate.Absolute(name)
	if err != nil {
		return nil, "", err
	}
	data, origin, err = client.Document(ctx, location, manifest.MaxSize)
	if err != nil && ctx.Err() == nil && !locate.IsRemote(location) {
		err = manifest.Errorf(manifest.CodeUsage, "%w", err) // Nothing was downloaded, so the input is at fault.
	}
	return data, origin, err
}

// unmetDependencies tries each dependency alone, so as to point at its line, and then all of them together.
func unmetDependencies(m *manifest.Manifest, index *manifest.Index) (findings []manifest.Finding) {
	try := func(request resolver.Request, lead string, key ...string) {
		request.Index = index
		if _, err := resolver.Resolve(request); err != nil {
			f := findingsOf(err)[0]
			f.Severity, f.Plugin, f.Summary = manifest.SeverityWarning, m.Name, lead+" "+f.Summary
			f.Line, f.Column = m.Position(key...)
			findings = append(findings, f)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Requires)) {
		want := manifest.Requirement{Name: name, Range: m.Requires[name]}
		lead := fmt.Sprintf("The dependency on %s %s cannot be met from the index.", name, want.Range)
		try(resolver.Request{Wants: []manifest.Requirement{want}}, lead, "requires", name)
	}
	if len(findings) == 0 && len(m.Requires) > 0 {
		try(resolver.Request{Given: []*manifest.Manifest{m}}, "The dependencies cannot all be met at once.", "requires")
	}
	return findings
}

// findingsOf returns at least one finding for any error.
func findingsOf(err error) []manifest.Finding {
	if failure, ok := errors.AsType[*resolver.Failure](err); ok && len(failure.Findings) > 0 {
		return slices.Clone(failure.Findings)
	}
	if known, ok := errors.AsType[*manifest.Error](err); ok && len(known.Findings) > 0 {
		return slices.Clone(known.Findings)
	}
	return manifest.Errorf(manifest.CodeInternal, "%w", err).Findings
}
