// Package catalog finds what can be installed: it opens indexes, locks and manifests wherever they lie and checks
// their signatures, and it builds indexes and mirrors for those who publish.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// The names that a folder stands for.
const (
	IndexName = locate.IndexName
	LockName  = locate.LockName
)

// Sources say where plugins are looked up.
type Sources struct {
	// Indexes are folders, index files, or URLs of either. A name belongs to the first that has it.
	Indexes []string
	// Trust holds minisign public keys, or files of them. If there are any, one must have signed each index.
	Trust []string
}

// Open loads the indexes side by side and returns them as one.
func Open(ctx context.Context, client *download.Client, sources Sources) (*manifest.Index, error) {
	keys, err := readKeyring(sources.Trust)
	if err != nil {
		return nil, err
	}
	indexes, err := inParallel(sources.Indexes, func(arg string) (*manifest.Index, error) {
		location, err := locate.Argument(arg)
		if err != nil {
			return nil, err
		}
		if locate.IsFolder(location) && keys == nil {
			return readFolder(location)
		}
		index, err := load(ctx, client, keys, location, IndexName, manifest.MaxIndexSize, manifest.ParseIndex)
		if locate.IsFolder(location) && errors.Is(err, fs.ErrNotExist) {
			return nil, manifest.Errorf(manifest.CodeSignatureInvalid, "the folder %s has no signed %s, and loose manifests cannot be checked against a key", location, IndexName).
				WithFix("build one with `clresolve index DIR -o DIR/index.json --sign KEYFILE`, or leave out --trust")
		}
		return index, err
	})
	if err != nil {
		return nil, err
	}
	return manifest.Layer(indexes...), nil
}

// Plugins sorts PLUGIN arguments into manifests, which it loads, and requirements to look up in an index.
// With trust, a manifest from a server must be signed. A local one is the user's own choice.
func Plugins(ctx context.Context, client *download.Client, trust, args []string) (given []*manifest.Manifest, wants []manifest.Requirement, err error) {
	keys, err := readKeyring(trust)
	if err != nil {
		return nil, nil, err
	}
	var locations []string
	for _, arg := range args {
		if manifest.IsLocation(arg) {
			locations = append(locations, arg)
			continue
		}
		want, err := manifest.ParseRequirement(arg)
		if err != nil {
			return nil, nil, asUsage(err)
		}
		wants = append(wants, want)
	}
	given, err = inParallel(locations, func(arg string) (*manifest.Manifest, error) {
		location, err := locate.Argument(arg)
		switch {
		case err != nil:
			return nil, err
		case locate.IsRemote(location):
			return load(ctx, client, keys, location, locate.ManifestName, manifest.MaxSize, remoteParser(ctx, client, keys))
		}
		m, err := manifest.Read(location)
		return m, locate.ExplainNotManifest(location, err)
	})
	if err != nil {
		return nil, nil, err
	}
	return given, wants, nil
}

// ReadLock loads a lock from a file, a mirror's folder, or a URL of either.
// With trust, a lock from a server must be signed.
func ReadLock(ctx context.Context, client *download.Client, trust []string, location string) (*manifest.Lock, error) {
	keys, err := readKeyring(trust)
	if err != nil {
		return nil, err
	}
	if location, err = locate.Argument(location); err != nil {
		return nil, err
	}
	if !locate.IsRemote(location) {
		keys = nil
	}
	return load(ctx, client, keys, location, LockName, manifest.MaxIndexSize, manifest.ParseLock)
}

// load reads and parses the document at location or, if that is a folder, the one in it that has the usual name.
// Parsing is one of the checks, so a damaged document never replaces a good one in the cache.
func load[T any](ctx context.Context, client *download.Client, keys keyring, location, usualName string, limit int64,
	parse func(data []byte, origin string) (T, error),
) (parsed T, err error) {
	var firstErr error
	for _, file := range candidates(location, usualName) {
		content := func(data []byte, origin string) (err error) {
			parsed, err = parse(data, origin)
			return err
		}
		checks := download.Checks{Signature: keys.verifier(file), Content: content}
		if usualName == IndexName {
			checks = indexChecks(client, keys, file, content)
		}
		_, _, err = client.CheckedDocument(ctx, file, limit, checks)
		if err == nil || firstErr == nil && !errors.Is(err, fs.ErrNotExist) {
			return parsed, err
		}
		// If the second candidate fails too, the first one's error is the more useful.
		if failure, ok := errors.AsType[*manifest.Error](err); !ok || failure.Code() != manifest.CodeDownloadFailed {
			return parsed, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return parsed, firstErr
}

// indexChecks asks, if there are keys, that an index be signed and no older than the last one from its location.
func indexChecks(client *download.Client, keys keyring, location string, content func([]byte, string) error) download.Checks {
	checks := download.Checks{Signature: keys.verifier(location), Content: content}
	if keys != nil {
		checks.Order = history{client, keys, location}.admit
	}
	return checks
}

// inParallel maps args to results. Its error is that of the first argument to have one, whichever finished first.
func inParallel[T any](args []string, each func(string) (T, error)) ([]T, error) {
	results, errs := make([]T, len(args)), make([]error, len(args))
	var running sync.WaitGroup
	slots := make(chan struct{}, 8)
	for i, arg := range args {
		slots <- struct{}{}
		running.Go(func() {
			results[i], errs[i] = each(arg)
			<-slots
		})
	}
	running.Wait()
	return results, cmp.Or(errs...)
}

func asUsage(err error) error {
	if errors.As(err, new(*manifest.Error)) {
		return err
	}
	return manifest.Errorf(manifest.CodeUsage, "%w", err)
}

func cannotWrite(path string, err error) error {
	if err == nil || errors.As(err, new(*manifest.Error)) {
		return err
	}
	return manifest.Errorf(manifest.CodePrefixUnavailable, "cannot write to %s: %w", filepath.Dir(path), err)
}
