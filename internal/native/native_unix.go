//go:build unix

package native

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/clresolve/clresolve/internal/environ"
)

const (
	watcherName, filterName = "libclresolve-watch.so", "libclresolve-filter.so"
	listVariable            = "LD_PRELOAD"
)

func isSeparator(r rune) bool { return r == ' ' || r == ':' }

func listOf(env environ.Env) []string { return strings.FieldsFunc(env.Get(listVariable), isSeparator) }

// withWatcher puts it last, as the user's own libraries may need to be first.
func withWatcher(list []string, path string) []string { return append(list, path) }

// loadableName refuses a path that LD_PRELOAD cannot spell, and a file system that is mounted noexec.
func loadableName(path string) (string, error) {
	if strings.ContainsFunc(path, isSeparator) || strings.Contains(path, "$") {
		return "", fmt.Errorf("%s has a blank, a colon or a dollar sign in it", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	code, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE)
	if err != nil {
		return "", fmt.Errorf("no code may run from %s: %w", path, err)
	}
	return path, unix.Munmap(code)
}
