package output

import (
	"io/fs"
	"os"
)

// copyOwner does nothing, as on Windows a file inherits its folder's permissions.
func copyOwner(*os.File, fs.FileInfo) error { return nil }

func isMountedAlone(error) bool { return false }
