// Package output writes the files that the user names. It replaces only an empty file or an earlier output of the
// same kind. Anything else is a usage error, and stays as it was.
package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/manifest"
)

// Check returns the error that [Kind.Write] would give, so that a command can refuse before it does its work.
func (k Kind) Check(path string) error {
	old, err := k.examine(path)
	if err != nil || old != nil {
		return err
	}
	folder := filepath.Dir(followLinks(path))
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	trial, err := k.createDraft(folder)
	if err == nil {
		err = cmp.Or(trial.Close(), durable.Remove(trial.Name()))
	}
	return k.cannotWrite(path, err)
}

// Write writes a file, and the folders above it. It follows links, and keeps an earlier file's owner and permissions.
// Readers see the old content or the new, unless the folder or the owner allow only writing in place.
func (k Kind) Write(path string, data []byte) error {
	return k.WriteWith(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteWith is [Kind.Write] for content that is too large to hold. It may call content twice.
func (k Kind) WriteWith(path string, content func(io.Writer) error) error {
	old, err := k.examine(path)
	switch {
	case err != nil:
		return err
	case old != nil && isStream(path, old):
		err = writeStream(path, old, content)
	case old != nil && old.Size() == 0:
		// There is nothing to lose, and whoever made the file may be holding it open to read.
		err = k.writeInPlace(path, 0, content)
	default:
		err = k.replace(followLinks(path), old, content)
	}
	return k.cannotWrite(path, err)
}

// examine returns the file at path, or nil if there is none, and refuses one that must not be written.
func (k Kind) examine(path string) (fs.FileInfo, error) {
	refuse := func(format string, args ...any) error {
		return manifest.Errorf(manifest.CodeUsage, "%s "+format, append([]any{path}, args...)...).
			WithFix("choose another name, or move that file away")
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(filepath.ToSlash(path), "/"):
		return nil, nil
	case err != nil:
		return nil, k.cannotWrite(path, err)
	case old.IsDir():
		return nil, manifest.Errorf(manifest.CodeUsage, "cannot write %s: it is a folder", path).WithFix("name a file in it")
	case isStream(path, old) && k.streams:
		return old, nil
	case isStream(path, old) || !old.Mode().IsRegular():
		return nil, refuse("is not an ordinary file, so it cannot hold %s", k.name)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0) // A rename alone would pass over a file's write protection.
	if err != nil {
		return nil, k.cannotWrite(path, err)
	}
	defer file.Close()
	switch {
	case old.Size() == 0:
	case k.recognises == nil:
		return nil, refuse("exists, and %s is never overwritten", k.name)
	case !k.recognises(io.NewSectionReader(file, 0, old.Size())):
		return nil, refuse("exists and is not %s, so it is not overwritten", k.name)
	}
	return old, nil
}

// isStream reports whether a file is a pipe, a terminal or the like, or one that the caller has opened for us.
func isStream(path string, info fs.FileInfo) bool {
	return info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0 || standardStream(info) != nil ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func standardStream(info fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if own, err := stream.Stat(); err == nil && os.SameFile(own, info) {
			return stream
		}
	}
	return nil
}

// writeStream appends, as /dev/stdout may lead to a log that holds other text.
func writeStream(path string, info fs.FileInfo, content func(io.Writer) error) error {
	if stream := standardStream(info); stream != nil && info.Mode()&fs.ModeCharDevice == 0 {
		return content(stream)
	}
	stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(content(stream), stream.Close())
}

// followLinks returns the file that a path leads to, which need not exist.
func followLinks(path string) string {
	const maxLinks = 255
	for range maxLinks {
		folder, name := filepath.Split(path)
		if real, err := filepath.EvalSymlinks(cmp.Or(folder, ".")); err == nil {
			folder, path = real+string(filepath.Separator), filepath.Join(real, name)
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if path = target; !filepath.IsAbs(target) {
			path = folder + target
		}
	}
	return path
}

func (k Kind) mode() fs.FileMode {
	if k.secret {
		return 0o600
	}
	return 0o644
}

func (k Kind) createDraft(folder string) (*os.File, error) {
	return os.OpenFile(filepath.Join(folder, ".clresolve-tmp-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, k.mode())
}

// replace writes a draft beside the file and renames it. old is nil if there is no file yet.
func (k Kind) replace(path string, old fs.FileInfo, content func(io.Writer) error) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if k.recognises == nil {
		return k.writeInPlace(path, os.O_CREATE|os.O_EXCL, content) // A rename could replace another process's key.
	}
	draft, err := k.createDraft(folder)
	if err == nil {
		defer os.Remove(draft.Name())
		if old != nil {
			err = copyOwner(draft, old)
			_ = draft.Chmod(old.Mode().Perm()) // Some file systems, such as FAT, have no modes to set.
		}
		if err == nil {
			err = cmp.Or(content(draft), draft.Sync())
		}
		err = cmp.Or(err, draft.Close())
	}
	if err == nil {
		err = durable.Rename(draft.Name(), path)
	}
	if old != nil && (errors.Is(err, fs.ErrPermission) || isMountedAlone(err)) {
		return k.writeInPlace(path, 0, content)
	}
	durable.SyncDir(folder)
	return err
}

// writeInPlace cuts the file to length last, so that the space that it has is used again on a full disk.
func (k Kind) writeInPlace(path string, flags int, content func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, k.mode())
	if err != nil {
		return err
	}
	if k.secret {
		_ = file.Chmod(k.mode()) // Some file systems have no modes to set.
	}
	if err := content(file); err != nil {
		return cmp.Or(err, file.Close())
	}
	length, err := file.Seek(0, io.SeekCurrent)
	if err == nil {
		err = cmp.Or(file.Truncate(length), file.Sync())
	}
	return cmp.Or(err, file.Close())
}

func (k Kind) cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	code := manifest.CodeUsage
	if k.published {
		code = manifest.CodePrefixUnavailable
	}
	return manifest.Errorf(code, "cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}
