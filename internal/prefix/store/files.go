package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/prefix/checksum"
)

// Scan describes everything under dir. Files that are known already are not read again.
func Scan(dir string, known []File) ([]File, error) {
	byPath := make(map[string]File, len(known))
	for _, f := range known {
		byPath[f.Path] = f
	}
	files := make([]File, 0, len(known))
	err := filepath.WalkDir(dir, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || full == dir {
			return err
		}
		name := filepath.ToSlash(full[len(dir)+1:])
		f, ok := byPath[name]
		if !ok || f.Checksum == "" || !entry.Type().IsRegular() {
			f, err = Describe(dir, name, true)
		}
		files = append(files, f)
		return err
	})
	return files, err
}

// Describe looks at one file, without following a link. It reads the content only for a digest.
func Describe(dir, name string, digest bool) (File, error) {
	f, full := File{Path: name}, filepath.Join(dir, name)
	info, err := os.Lstat(full)
	f.private = err == nil && info.Mode()&fs.ModeSymlink == 0 && info.Mode()&0o444 != 0o444
	switch {
	case err != nil:
	case info.IsDir():
		f.Dir = true
	case info.Mode()&fs.ModeSymlink != 0:
		f.Link, err = os.Readlink(full)
		f.Link = filepath.ToSlash(f.Link)
	case !info.Mode().IsRegular():
		err = errors.New("it is not a plain file")
	default:
		f.Size, f.Executable = info.Size(), info.Mode()&0o100 != 0
		if digest {
			f.Checksum, err = checksumOf(full)
		}
	}
	return f, err
}

func checksumOf(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var sum checksum.Sum
	_, err = io.Copy(&sum, f)
	return sum.String(), err
}

// Damage is a recorded file that is no longer as it was installed.
type Damage struct {
	File File
	// Problem follows the file's name in a sentence, as in "is missing".
	Problem string
	Kind    DamageKind
}

// DamageKind says what has become of a file.
type DamageKind int

// The kinds of damage. Only a Changed file may hold somebody's work.
const (
	Changed DamageKind = iota
	Missing
	Unreadable
	NotExecutable
)

const problemMissing = "is missing"

// Check compares a folder with its receipt: by content if digests is set, and otherwise by kind, size and permissions.
// The files are in Scan's order, with each folder before what it holds.
func Check(dir string, files []File, digests bool) []Damage {
	var damage []Damage
	// Nothing is looked up through a link that has taken a folder's place.
	lost := map[string]DamageKind{}
	for _, f := range files {
		kind, inLost := lost[path.Dir(f.Path)]
		problem := problemMissing
		if !inLost {
			kind, problem = compare(dir, f, digests)
		}
		if problem != "" {
			damage, lost[f.Path] = append(damage, Damage{f, problem, kind}), kind
		}
	}
	return damage
}

// QuickCheck is [Check] without checksums for an installed package. A receipt that cannot be read counts as damage.
func (s *Store) QuickCheck(folder string) []Damage {
	dir := s.Path(folder)
	receipt, err := s.Receipt(folder)
	switch {
	case err != nil:
		return []Damage{{Problem: "cannot be checked: " + err.Error()}}
	case !receipt.WorksAt(dir):
		return []Damage{{Problem: "was installed at " + receipt.FixedPath + ", and works only there", Kind: Missing}}
	}
	// Python rewrites and deletes its bytecode at will.
	return slices.DeleteFunc(Check(dir, receipt.Files, false), func(d Damage) bool { return strings.Contains(d.File.Path, "__pycache__") })
}

func compare(dir string, want File, digests bool) (_ DamageKind, problem string) {
	got, err := Describe(dir, want.Path, digests)
	if err == nil && got.private {
		err = tryOpening(filepath.Join(dir, want.Path))
	}
	switch {
	case isAbsent(err):
		return Missing, problemMissing
	case errors.Is(err, fs.ErrPermission):
		return Unreadable, "cannot be read by this user"
	case err != nil:
		return Changed, fmt.Sprintf("cannot be read (%v)", err)
	case got.Link != want.Link && got.Link != "":
		return Changed, "now links to " + got.Link
	case got.Link != want.Link:
		return Changed, "is no longer a link"
	case got.Dir && !want.Dir:
		return Changed, "has become a folder"
	case want.Dir && !got.Dir:
		return Changed, "is no longer a folder"
	case got.Size != want.Size || digests && got.Checksum != want.Checksum:
		return Changed, "has been changed"
	case want.Executable && !got.Executable && runtime.GOOS != "windows":
		return NotExecutable, "is no longer executable"
	}
	return 0, ""
}

func tryOpening(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// removeRecorded removes the files that are still as the receipt has them, and the folders that this empties.
// A file that was edited or replaced is somebody's work, and stays.
func removeRecorded(dir string, files []File) (freed int64, err error) {
	if info, statErr := os.Lstat(dir); statErr != nil || !info.IsDir() {
		return 0, nil
	}
	// Half a package would break the program that uses it, which may be one that cannot be seen from here.
	if slices.ContainsFunc(files, func(f File) bool { return !f.Dir && durable.IsHeld(filepath.Join(dir, f.Path)) }) {
		return 0, errors.New("a file is in use")
	}
	foreign := map[string]bool{}
	for _, d := range Check(dir, files, true) {
		foreign[d.File.Path] = d.Kind != NotExecutable
	}
	for _, f := range slices.Backward(files) {
		full := filepath.Join(dir, f.Path)
		if strings.HasSuffix(f.Path, ".py") && !foreign[path.Dir(f.Path)] {
			removeBytecode(full)
		}
		switch {
		case foreign[f.Path]:
		case f.Dir:
			_ = os.Remove(full)
		case err != nil:
			_ = os.Remove(full) // One file in use is waited for; a hundred are not.
		default:
			if err = durable.Remove(full); err == nil {
				freed += f.Size
			}
		}
	}
	_ = os.Remove(dir)
	return freed, err
}

// removeBytecode removes what Python compiled from one source file.
func removeBytecode(source string) {
	cache := filepath.Join(filepath.Dir(source), "__pycache__")
	if info, err := os.Lstat(cache); err != nil || !info.IsDir() {
		return
	}
	stem := strings.TrimSuffix(filepath.Base(source), "py")
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stem) && strings.HasSuffix(entry.Name(), ".pyc") {
			_ = os.Remove(filepath.Join(cache, entry.Name()))
		}
	}
	_ = os.Remove(cache)
}

// Restore replaces damaged files with those of a fresh, flushed copy of the package, each in one step, and brings
// the receipt up to date: tools such as pip do not write the same bytes twice. It leaves alone whatever stands
// where a folder should, and any folder that stands where a file should.
func (t *Tx) Restore(folder string, receipt *Receipt, damage []Damage, fresh string) error {
	dir := t.paths.folder(folder)
	if err := os.MkdirAll(dir, durable.FolderMode); err != nil {
		return err
	}
	mended, blocked := map[string]File{}, map[string]bool{}
	for _, d := range damage {
		name := d.File.Path
		now, err := Describe(dir, name, false)
		replacement, freshErr := Describe(fresh, name, true)
		switch {
		case blocked[path.Dir(name)], freshErr != nil, err == nil && now.Dir != d.File.Dir:
			blocked[name] = true
			continue
		case d.File.Dir:
			err = os.MkdirAll(filepath.Join(dir, name), durable.FolderMode)
		default:
			err = durable.Rename(filepath.Join(fresh, name), filepath.Join(dir, name))
		}
		if err != nil {
			return err
		}
		if strings.HasSuffix(name, ".py") {
			removeBytecode(filepath.Join(dir, name))
		}
		mended[name] = replacement
		t.step("mended")
	}
	for i, f := range receipt.Files {
		if replacement, ok := mended[f.Path]; ok {
			receipt.Files[i] = replacement
		}
	}
	t.MatchPermissions(dir, receipt.Files)
	if err := durable.SyncTree(dir); err != nil {
		return err
	}
	return t.WriteReceipt(folder, receipt)
}
