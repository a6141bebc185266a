package selection

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

const maxSettingsSize = 4 << 20

// Setting is a variable, or a key of a settings file, with the value that the user gave it.
type Setting struct {
	Variable  string
	Key, File string
	Value     string
	// Private is whether the value must not be shown: an author's manifest can name any variable and any file.
	Private bool
}

// String returns the setting for a sentence: "PYOPENCL_CTX=3", or "opencl=FALSE in /path/darktablerc".
func (s Setting) String() string {
	text := cmp.Or(s.Variable, s.Key)
	if !s.Private {
		text += "=" + s.Value
	}
	if s.Variable == "" {
		text += " in " + s.File
	}
	return text
}

// isDeviceNumber reports whether a variable holds no more than a few digits, as in 0:1.
func isDeviceNumber(name, value string) bool {
	const longest = 5
	return len(value) <= longest && strings.Trim(value, "0123456789:,") == "" && !redact.IsSecretName(name)
}

// SettingsFile is the user's copy of a profile's settings file.
type SettingsFile struct {
	// Name is as in the profile, and Path is where it lies.
	Name, Path string
	Content    []byte
}

// ReadSettings returns the first of the files that can be read, or the zero value.
func ReadSettings(settings manifest.SettingsFile) SettingsFile {
	for i, path := range SettingsPaths(settings) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
			continue
		}
		if file, err := os.Open(path); err == nil {
			content, _ := io.ReadAll(io.LimitReader(file, maxSettingsSize))
			_ = file.Close()
			return SettingsFile{settings.Files[i], path, content}
		}
	}
	return SettingsFile{}
}

// SettingsPaths returns where each of the files would lie.
func SettingsPaths(settings manifest.SettingsFile) (paths []string) {
	for _, name := range settings.Files {
		root, rest, _ := strings.Cut(name, "/")
		folder, _ := os.UserHomeDir()
		if root == "config" {
			folder = configFolder(folder)
		}
		paths = append(paths, filepath.Join(folder, rest))
	}
	return paths
}

// configFolder is GLib's, which the programs that have such files follow.
func configFolder(home string) string {
	if folder := os.Getenv("XDG_CONFIG_HOME"); folder != "" {
		return folder
	}
	if runtime.GOOS == "windows" {
		return os.Getenv("LOCALAPPDATA")
	}
	return filepath.Join(home, ".config")
}

// value returns what follows a key at the start of a line: key=value, key: value, (key value) or "key": ["value"].
// A list that opens at the end of the line goes on in the next. The last mention counts.
func (f SettingsFile) value(key string) (value string) {
	const punctuation = " \t\r\n\ufeff\"(){}[],"
	inList := false
	for line := range strings.Lines(string(f.Content)) {
		rest, found := strings.CutPrefix(strings.TrimLeft(line, punctuation), key)
		if inList {
			value, inList = strings.Trim(line, punctuation), false
		} else if found && strings.IndexAny(rest, "=: \t\"") == 0 {
			value, inList = strings.Trim(strings.TrimLeft(rest, "=: \t\""), punctuation), strings.HasSuffix(strings.TrimSpace(rest), "[")
		}
	}
	return value
}
