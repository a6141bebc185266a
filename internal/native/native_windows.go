package native

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/windows"

	"github.com/clresolve/clresolve/internal/environ"
)

const (
	// The name is short enough to be its own 8.3 name.
	watcherName  = "clresolv.dll"
	filterName   = watcherName
	listVariable = "OCL_ICD_FILENAMES"
)

func listOf(env environ.Env) []string { return filepath.SplitList(env.Get(listVariable)) }

func withWatcher(list []string, path string) []string { return slices.Insert(list, 0, path) }

// loadableName gives a path in ASCII, as the loader reads its variable in the system's code page. Only the start that
// has other letters is shortened, so the rest still tells which file it is.
func loadableName(path string) (string, error) {
	isUnfit := func(r rune) bool { return r > unicode.MaxASCII || r == ';' }
	if last := strings.LastIndexFunc(path, isUnfit); last >= 0 {
		end := last + strings.IndexAny(path[last:]+`\`, `\/`)
		short := make([]uint16, windows.MAX_PATH)
		if long, err := windows.UTF16PtrFromString(path[:end]); err == nil {
			if n, err := windows.GetShortPathName(long, &short[0], windows.MAX_PATH); err == nil && n < windows.MAX_PATH {
				path = windows.UTF16ToString(short) + path[end:]
			}
		}
	}
	if strings.ContainsFunc(path, isUnfit) {
		return "", fmt.Errorf("%s has no name in ASCII, which the loader needs", path)
	}
	return path, nil
}
