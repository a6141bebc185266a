package installer

import (
	"path/filepath"
	"testing"

	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/internal/source/locate"
)

func TestStoredSettingsLastAndHoldNoSecret(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	key, err := catalog.GenerateKey("key", "")
	noError(t, err)
	for arg, want := range map[string]string{
		key: key, "key.pub": filepath.Join(dir, "key.pub"), "./plugins/": filepath.Join(dir, "plugins"), locate.URL(dir): dir,
		"https://me:pw@index.invalid/x?channel=a&token=b": "https://index.invalid/x?channel=a",
	} {
		if got := storedKey(arg); got != want {
			t.Errorf("%s became %s, want %s", arg, got, want)
		}
	}
}
