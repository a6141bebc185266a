package installer

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
)

// Prefix is a folder of installed plugins. It need not exist yet. It is safe for concurrent use.
type Prefix struct {
	store *store.Store
	// explicit is false for the default prefix.
	explicit bool
	// isStandIn is true for the absent folder that a user with no home gets.
	isStandIn bool
	// onStep is told of each point between two changes on disk. Tests stop the process there.
	onStep func(name string)
}

// DefaultDir returns the prefix in the user's data folder.
func DefaultDir() (string, error) {
	base, belowHome := os.Getenv("XDG_DATA_HOME"), ".local/share"
	switch runtime.GOOS {
	case "windows":
		base, belowHome = os.Getenv("LOCALAPPDATA"), "AppData/Local"
	case "darwin":
		belowHome = "Library/Application Support"
	}
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", manifest.Errorf(manifest.CodePrefixUnavailable, "there is no default place for plugins: %w", err).
				WithFix("name a folder with --prefix")
		}
		base = filepath.Join(home, belowHome)
	}
	return filepath.Join(base, "clresolve"), nil
}

// Open returns the prefix in dir, or the default one if dir is empty. It creates nothing.
// In each call the default one gives way to the prefix that the application follows, if there is one.
func Open(dir string) (*Prefix, error) {
	var err error
	named := dir != ""
	if !named {
		if dir, err = DefaultDir(); err != nil {
			return nil, err
		}
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, manifest.Errorf(manifest.CodePrefixUnavailable, "cannot tell where the prefix is: %w", err)
	}
	return openAt(dir, named), nil
}

func openAt(dir string, named bool) *Prefix {
	return &Prefix{store: store.Open(dir), explicit: named, onStep: func(string) {}}
}

// Dir returns the prefix's absolute path.
func (p *Prefix) Dir() string { return p.store.Dir() }

// OpenToRead is Open for calls that only borrow a prefix's settings, such as Check and Command. Those must work for
// a user with no home, or with another's, so there an absent prefix stands in for the default one.
func OpenToRead(dir string) (*Prefix, error) {
	prefix, err := Open(dir)
	if dir != "" {
		return prefix, err
	}
	if err == nil {
		_, err = prefix.State()
	}
	if prefix == nil || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		prefix = openAt(absolutePath("/"+rand.Text()), false)
		prefix.isStandIn = true
	}
	return prefix, nil
}

// Target says, in a Result, which prefix, environment and loader a call with these options would take.
// It loads no driver, unless a stored device id of an earlier release has to be translated.
func (p *Prefix) Target(ctx context.Context, options Options) (*Result, error) {
	return p.do(ctx, options, func(*job) error { return nil })
}
