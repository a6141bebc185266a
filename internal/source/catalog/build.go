package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/vmlimit"
	"github.com/clresolve/clresolve/manifest"
)

// Signer names a minisign secret key. The zero value signs nothing.
type Signer struct {
	KeyFile, Password string
	// undated leaves the time out of signatures, so that the same content gives the same bytes.
	undated bool
}

// open returns a function that signs a file's content. With no key, that returns nil.
func (s Signer) open() (func(data []byte, file string) []byte, error) {
	if s.KeyFile == "" {
		return func([]byte, string) []byte { return nil }, nil
	}
	key, err := readSecretKey(s.KeyFile, s.Password)
	return func(data []byte, file string) []byte {
		if s.undated {
			return sign(key, data, filepath.Base(file), 0)
		}
		return sign(key, data, filepath.Base(file), nextSigningTime(file, data))
	}, err
}

// BuildOptions say what [BuildIndex] writes.
type BuildOptions struct {
	// Dir is the folder of manifests.
	Dir string
	// Out is the file to write. A folder stands for its index.json, and "" for Dir's.
	Out string
	// Drop leaves out what the index at Out has and Dir lacks: earlier releases, and yanks.
	Drop bool
	// Replace lets a published release have other files.
	Replace bool
	// Reuse lets a new release have only builds that are published under other versions.
	Reuse  bool
	Signer Signer
}

// BuildIndex writes the index of the manifests in a folder and the releases published before, and returns it.
// Local artifacts are named relative to the file. It warns of those that do not match their digests, and refuses to
// sign them. With no key it removes a signature that the new index makes stale. A mistake changes nothing.
func BuildIndex(options BuildOptions) (*manifest.Index, []manifest.Finding, error) {
	out := indexFileAt(cmp.Or(options.Out, options.Dir))
	index, err := manifest.ReadIndexDir(options.Dir)
	if err != nil {
		return nil, nil, err
	}
	if _, err := index.Marshal(out); err != nil { // This lists the mistakes of all the manifests together.
		return nil, nil, err
	}
	if len(index.Names()) == 0 {
		return nil, nil, manifest.Errorf(manifest.CodeUsage, "there are no manifests in %s", options.Dir).
			WithFix("give the folder that holds your clresolve.yaml files, at any depth")
	}
	if err := checkPublishable(output.Index, out); err != nil {
		return nil, nil, err
	}
	defer lockIndex(out)()
	fresh := index
	previous, err := readPublished(out)
	if !options.Drop {
		if err == nil {
			index, err = withPreviousReleases(index, previous)
		}
		if failure, ok := errors.AsType[*manifest.Error](err); ok && failure.Code() != manifest.CodeUsage {
			err = failure.WithFix("put the published index back at " + out + ", or start afresh with --drop")
		}
		if err != nil {
			return nil, nil, err
		}
	}
	changes := changesSince(previous, index, options.Replace)
	if !options.Reuse {
		changes = append(changes, reusedBuilds(previous, fresh)...)
	}
	if refusals := slices.DeleteFunc(slices.Clone(changes), isWarning); len(refusals) > 0 {
		return nil, nil, &manifest.Error{Findings: refusals}
	}
	warnings, err := writeIndex(index, fresh, out, options.Signer)
	if err != nil {
		return nil, nil, err
	}
	return index, append(warnings, changes...), nil
}

// lockIndex makes commands that rewrite one index take turns, as each would otherwise undo the other's change.
func lockIndex(file string) (unlock func()) {
	if folder := filepath.Dir(file); locate.IsFolder(folder) {
		if unlock, err := durable.Lock(context.Background(), filepath.Join(folder, ".clresolve-index-lock"), 0); err == nil {
			return unlock
		}
	}
	return func() {} // A folder that takes no lock is new, or not ours to write in.
}

func isWarning(f manifest.Finding) bool { return f.Severity == manifest.SeverityWarning }

// readPublished returns the index in a file, or nil if the file is absent or empty.
// An index that can be read only in part is an error, as writing it again would lose the rest.
func readPublished(file string) (*manifest.Index, error) {
	const memoryPerByte = 16 // Every entry is decoded, and encoded again.
	if info, err := os.Stat(file); err == nil && info.Size() <= manifest.MaxIndexSize && info.Size() > vmlimit.Room()/memoryPerByte {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s is too large to rewrite under this limit on address space", file).
			WithFix("raise `ulimit -v`, or use another machine")
	}
	data, err := download.ReadLocal(file, manifest.MaxIndexSize)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	index, err := manifest.ParseIndex(data, file)
	if skipped := index.Findings(); len(skipped) > 0 {
		return nil, manifest.Errorf(manifest.CodeManifestInvalid, "%s", skipped[0].Summary)
	}
	return index, err
}

func indexFileAt(path string) string {
	if locate.IsFolder(path) || path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return filepath.Join(path, IndexName)
	}
	return path
}

// writeIndex returns warnings about the index's local artifacts. Only those of the fresh releases have to exist:
// older ones may be on the server alone.
func writeIndex(index, fresh *manifest.Index, out string, signer Signer) ([]manifest.Finding, error) {
	data, err := index.Marshal(out)
	if err != nil {
		return nil, err
	}
	stale, absent := checkLocalArtifacts(index, fresh)
	if signer.KeyFile != "" && len(stale) > 0 {
		for i := range stale {
			stale[i].Severity, stale[i].Summary = manifest.SeverityError, "Nothing was written or signed. "+stale[i].Summary
		}
		return nil, &manifest.Error{Findings: stale}
	}
	sign, err := signer.open()
	if err != nil {
		return nil, err
	}
	return slices.Concat(stale, absent), publish(output.Index, out, data, sign(data, out))
}

// checkPublishable refuses a place where a document or its signature would replace something else.
func checkPublishable(kind output.Kind, path string) error {
	if err := kind.Check(path); err != nil || !locate.IsFile(path+download.SignatureSuffix) {
		return err
	}
	return output.Signature.Check(path + download.SignatureSuffix)
}

// publish replaces a document and its signature, which may be nil. An unchanged document keeps the one it has.
func publish(kind output.Kind, path string, data, signature []byte) error {
	signatureFile := path + download.SignatureSuffix
	if signature != nil {
		if err := output.Signature.Check(signatureFile); err != nil {
			return err
		}
	}
	changed := !holds(path, data)
	if changed {
		if err := kind.Write(path, data); err != nil {
			return err
		}
	}
	switch {
	case signature != nil:
		return output.Signature.Write(signatureFile, signature)
	case changed:
		return cannotWrite(path, durable.Remove(signatureFile))
	}
	return nil
}

// holds reports whether a file has exactly this content.
func holds(path string, data []byte) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == int64(len(data)) && digestOfFile(path) == fmt.Sprintf("%x", sha256.Sum256(data))
}
