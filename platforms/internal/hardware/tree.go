package hardware

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	maxLinks    = 40 // as in Linux
	maxFileSize = 4 << 20
)

var (
	errLinkLoop = errors.New("too many levels of symbolic links")
	errNotFile  = errors.New("not a regular file")
)

// tree is a Linux file system whose root is dir. The zero value is the real one.
// Its methods take slash-separated, absolute paths as that system would spell them.
type tree struct{ dir string }

// resolve follows every link in name as if dir were the root, so that neither an absolute link
// nor ".." leads out of it. os.Root would refuse such links, and real trees are full of them.
func (t tree) resolve(name string) (string, error) {
	resolved, pending := "/", strings.Split(name, "/")
	for links := 0; len(pending) > 0; {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		if next == resolved {
			continue
		}
		info, err := os.Lstat(filepath.Join(t.dir, next))
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", errLinkLoop
		}
		target, err := os.Readlink(filepath.Join(t.dir, next))
		if err != nil {
			return "", err
		}
		if target = filepath.ToSlash(target); path.IsAbs(target) {
			resolved = "/"
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return resolved, nil
}

// stat returns the path on this machine of what name leads to, and what it is.
func (t tree) stat(name string) (string, fs.FileInfo, error) {
	if t.dir != "" {
		resolved, err := t.resolve(name)
		if err != nil {
			return "", nil, err
		}
		name = filepath.Join(t.dir, resolved)
	}
	info, err := os.Stat(name)
	return name, info, err
}

func (t tree) exists(name string) bool {
	_, _, err := t.stat(name)
	return err == nil
}

// open opens only regular files: a FIFO would block, and a device might wake its hardware.
func (t tree) open(name string) (*os.File, error) {
	onDisk, info, err := t.stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotFile
	}
	return os.Open(onDisk)
}

// read returns a file's text without the blanks around it.
func (t tree) read(name string) (string, error) {
	file, err := t.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize))
	return strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF")), err
}

// text is read without the error, for optional files.
func (t tree) text(name string) string {
	text, _ := t.read(name)
	return text
}

// list returns the names in a folder, sorted.
func (t tree) list(name string) ([]string, error) {
	onDisk, _, err := t.stat(name)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(onDisk)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// linkName returns the last element of the target of the link dir/name, which need not exist, or "".
func (t tree) linkName(dir, name string) string {
	onDisk, _, err := t.stat(dir)
	if err != nil {
		return ""
	}
	target, err := os.Readlink(filepath.Join(onDisk, name))
	if err != nil {
		return ""
	}
	return path.Base(filepath.ToSlash(target))
}

// settings reads lines of KEY=value, as in uevent and os-release files.
func (t tree) settings(name string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(t.text(name)) {
		if key, value, found := strings.Cut(line, "="); found {
			values[strings.TrimSpace(key)] = unquote(strings.TrimSpace(value))
		}
	}
	return values
}

// unquote undoes the shell quoting that os-release allows.
func unquote(value string) string {
	if value == "" || value[0] != '"' && value[0] != '\'' {
		value, _, _ = strings.Cut(value, " #")
		return strings.TrimSpace(value)
	}
	var text strings.Builder
	for i := 1; i < len(value) && value[i] != value[0]; i++ {
		if value[0] == '"' && value[i] == '\\' && i+1 < len(value) {
			i++
		}
		text.WriteByte(value[i])
	}
	return text.String()
}

// unreadable describes a failure to read a file, without the sysroot's own path.
func unreadable(name string, err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return name + ": " + err.Error()
}

// numbered reports whether name is prefix followed by a number.
func numbered(name, prefix string) bool {
	digits, found := strings.CutPrefix(name, prefix)
	return found && digits != "" && strings.Trim(digits, "0123456789") == ""
}

// inside returns a path of this machine as the tree's own system would spell it, if it lies in the tree.
func (t tree) inside(name string) string {
	if dir, err := filepath.Abs(t.dir); err == nil && t.dir != "" && strings.HasPrefix(name, dir+string(filepath.Separator)) {
		return filepath.ToSlash(name[len(dir):])
	}
	return name
}
