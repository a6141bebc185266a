package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/clresolve/clresolve/internal/source/locate"
)

// isDoubleClick reports whether the program was opened from a folder's window, perhaps by dropping a file on it.
// Its console then closes as soon as it ends.
func isDoubleClick(args []string) bool {
	return (len(args) == 0 || len(args) == 1 && filepath.IsAbs(args[0]) && locate.IsFile(args[0])) && ownsConsole()
}

// checkAndWait gives the verdict to someone who may never have opened a terminal.
func checkAndWait(files []string) int {
	code := Main(append([]string{"check"}, files...))
	fmt.Print("\nTo type a command, open a terminal in this program's folder, and write .\\clresolve for clresolve.\nPress Enter to close this window.\n")
	_, _ = os.Stdin.Read(make([]byte, 256))
	return code
}
