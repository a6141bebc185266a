package installer

import (
	"cmp"
	"path/filepath"
	"strings"

	"aead.dev/minisign"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// Settings are what a prefix remembers between calls. A field that a request gives replaces the stored one.
// Credentials in an index's URL are used but never stored.
type Settings struct {
	// App is the application's own environment, or its interpreter. Only one that is named here is ever written to.
	App string
	// Loader is the application's OpenCL loader.
	Loader string
	Hosts  []manifest.Host
	// Indexes are folders, files or URLs. A name belongs to the first that has it.
	Indexes []string
	// Trust holds minisign public keys, or files with one.
	Trust []string
}

// withDefaults returns the settings that a request works with: its own, and the stored ones where it gives none.
func (s Settings) withDefaults(stored Settings) Settings {
	return Settings{
		App:     cmp.Or(s.App, stored.App),
		Loader:  cmp.Or(s.Loader, stored.Loader),
		Hosts:   orElse(s.Hosts, stored.Hosts),
		Indexes: orElse(s.Indexes, stored.Indexes),
		Trust:   orElse(s.Trust, stored.Trust),
	}
}

// without returns the settings less those that are named, as in Options.Forget.
func (s Settings) without(names []string) (Settings, error) {
	for _, name := range names {
		switch name {
		case "app":
			s.App = ""
		case "loader":
			s.Loader = ""
		case "host":
			s.Hosts = nil
		case "index":
			s.Indexes = nil
		case "trust":
			s.Trust = nil
		default:
			return s, manifest.Errorf(manifest.CodeUsage, "a prefix remembers app, loader, host, index and trust, and nothing called %q", name)
		}
	}
	return s, nil
}

func orElse[T any](given, stored []T) []T {
	if len(given) > 0 {
		return given
	}
	return stored
}

func absolutePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && path != "" {
		return absolute
	}
	return path
}

// storedLocation returns an argument in the form for a prefix to store: it holds no credentials, and means
// the same from any working folder.
func storedLocation(arg string) string {
	if location, err := locate.Absolute(arg); err == nil && !locate.IsRemote(location) {
		return location
	}
	return redact.URL(arg)
}

// storedKey returns a public key as it is, and the name of its file as storedLocation does.
func storedKey(arg string) string {
	if new(minisign.PublicKey).UnmarshalText([]byte(strings.TrimSpace(arg))) == nil {
		return arg
	}
	return storedLocation(arg)
}
