package catalog

import (
	"context"
	"io/fs"
	"net/url"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/manifest"
)

// remoteParser parses manifests from a server, and fetches their kernels' files from beside them. With keys it
// fetches none, as the manifest's signature would not cover them.
func remoteParser(ctx context.Context, client *download.Client, keys keyring) func([]byte, string) (*manifest.Manifest, error) {
	if keys != nil {
		return manifest.Parse
	}
	return func(data []byte, origin string) (*manifest.Manifest, error) {
		return manifest.ParseFS(data, origin, remoteFolder(func(name string) ([]byte, error) {
			location, err := (&manifest.Manifest{Origin: origin}).Locate((&url.URL{Path: name}).String())
			if err != nil {
				return nil, err
			}
			text, _, err := client.Document(ctx, location, manifest.MaxSourceSize)
			return text, err
		}))
	}
}

// remoteFolder is a folder whose files can be read whole, but not listed.
type remoteFolder func(name string) ([]byte, error)

func (read remoteFolder) ReadFile(name string) ([]byte, error) { return read(name) }

func (remoteFolder) Open(string) (fs.File, error) { return nil, fs.ErrInvalid }
