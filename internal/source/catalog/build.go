package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// Signer names a minisign secret key. The zero value signs nothing.
type Signer struct{ KeyFile, Password string }

// open returns a function that signs a file's content. With no key, that returns nil.
func (s Signer) open() (func(data []byte, file string) []byte, error) {
	if s.KeyFile == "" {
		return func([]byte, string) []byte { return nil }, nil
	}
	key, err := readSecretKey(s.KeyFile, s.Password)
	return func(data []byte, file string) []byte { return sign(key, data, filepath.Base(file)) }, err
}

// BuildOptions say what [BuildIndex] writes.
type BuildOptions struct {
	// Dir is the folder of manifests.
	Dir string
	// Out is the file to write. A folder stands for its index.json, and "" for Dir's.
	Out string
	// Keep carries over, from the index at Out, its yanks and the releases that Dir lacks.
	Keep   bool
	Signer Signer
}

// Build is [BuildIndex] without its warnings.
func Build(dir, out, signKeyFile, password string) (*manifest.Index, error) {
	index, _, err := BuildIndex(BuildOptions{Dir: dir, Out: out, Signer: Signer{signKeyFile, password}})
	return index, err
}

// BuildIndex writes the index of the manifests in a folder, and returns it. Local artifacts are named relative to
// the file. It warns of those that do not match their digests, and refuses to sign them. It also warns of published
// releases that have changed or gone. With no key it removes a signature that the new index makes stale.
// A mistake changes nothing.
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
	old, _ := os.ReadFile(out)
	fresh := index
	previous, err := manifest.ParseIndex(old, out)
	if options.Keep && len(old) > 0 {
		if err == nil {
			index, err = withPreviousReleases(index, previous)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	warnings, err := writeIndex(index, fresh, out, options.Signer)
	if err != nil {
		return nil, nil, err
	}
	return index, append(warnings, changesSince(previous, index)...), nil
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
	changed := digestOfFile(path) != fmt.Sprintf("%x", sha256.Sum256(data))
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
