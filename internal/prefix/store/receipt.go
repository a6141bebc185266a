package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/manifest"
)

// Receipt lists what clresolve put in one package folder.
type Receipt struct {
	header
	// Key identifies the content: two installs with one key give the same files.
	Key string `json:"key"`
	// FixedPath is the absolute folder of a package that works only where it was installed.
	FixedPath string `json:"place,omitempty"`
	Files     []File `json:"files"`
}

// File is one file, link or folder of a package.
type File struct {
	// Path is slash-separated and relative to the package's folder.
	Path       string `json:"path"`
	Size       int64  `json:"size,omitempty"`
	Checksum   string `json:"checksum,omitempty"`
	Link       string `json:"link,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	Dir        bool   `json:"dir,omitempty"`
	// private is whether Describe found that not everybody may read it.
	private bool
}

// Receipt reads a package's receipt.
func (s *Store) Receipt(folder string) (*Receipt, error) {
	receipt := &Receipt{}
	if err := readRecord(s.paths.receipt(folder), receipt); err != nil {
		return nil, err
	}
	for _, f := range receipt.Files {
		if !filepath.IsLocal(f.Path) {
			return nil, damaged(s.paths.receipt(folder), errors.New("it lists a file outside the package"))
		}
	}
	return receipt, nil
}

// FolderFor returns the folder for a package's content, and whether it is ready there. A folder that is somebody
// else's, or an earlier copy that has been changed since, is passed over for the next name.
// Such a copy is judged as Check does.
func (s *Store) FolderFor(m *manifest.Manifest, key string, live *Generation, digests bool) (folder string, ready bool) {
	// A live package stays as it is even when changed: that is for Verify to judge.
	if e := live.Entry(m.Name); e != nil && e.Folder != "" && e.Manifest.Version.Equal(m.Version) && s.receiptIfHolds(e.Folder, key) != nil {
		return e.Folder, true
	}
	// Windows reserves names such as aux.anything, and long paths are a trouble there.
	name, version := strings.ReplaceAll(m.Name, ".", "-"), m.Version.String()
	stem := name[:min(len(name), 24)] + "-" + version[:min(len(version), 16)] + "-" + key[:8]
	for ordinal := 1; ; ordinal++ {
		if folder = stem; ordinal > 1 {
			folder += "-" + strconv.Itoa(ordinal)
		}
		if !exists(s.paths.folder(folder)) && !exists(s.paths.receipt(folder)) {
			return folder, false
		}
		if receipt := s.receiptIfHolds(folder, key); receipt != nil && len(Check(s.paths.folder(folder), receipt.Files, digests)) == 0 {
			return folder, true
		}
	}
}

// receiptIfHolds returns a folder's receipt if the folder exists and is meant to hold that content.
func (s *Store) receiptIfHolds(folder, key string) *Receipt {
	dir := s.paths.folder(folder)
	receipt, err := s.Receipt(folder)
	if err != nil || receipt.Key != key || !exists(dir) || !receipt.WorksAt(dir) {
		return nil
	}
	return receipt
}

// WorksAt reports whether the package can work in dir, as all do but one that was moved away from its FixedPath.
func (r *Receipt) WorksAt(dir string) bool {
	if r.FixedPath == "" || r.FixedPath == dir {
		return true
	}
	then, thenErr := os.Stat(r.FixedPath)
	now, nowErr := os.Stat(dir)
	return thenErr == nil && nowErr == nil && os.SameFile(then, now)
}

// Claim creates a package's folder for a program that must fill it in place. Until Add, the whole folder is debris.
func (t *Tx) Claim(folder string) (string, error) {
	dir := t.paths.folder(folder)
	if exists(dir) {
		return "", &fs.PathError{Op: "create", Path: dir, Err: fs.ErrExist}
	}
	if err := writeRecord(t.paths.record(claimKind, folder), &header{}); err != nil {
		return "", err
	}
	t.step("claimed")
	return dir, t.makePackages()
}

func (t *Tx) makePackages() error {
	defer t.shareWithGroup()
	return os.MkdirAll(t.paths.packages(), durable.FolderMode)
}

// Staged is a package whose files are all written, in a Scratch folder or in the one from Claim.
type Staged struct {
	Folder  string
	Dir     string
	Receipt *Receipt
}

// Add flushes packages and moves them to their final folders. Each receipt is written after the data
// and before the move, so no file ever stands among the packages unrecorded or half written.
func (t *Tx) Add(packages []Staged) error {
	if err := t.makePackages(); err != nil {
		return err
	}
	for _, p := range packages {
		if modeOf(t.paths.packages())&0o075&^modeOf(p.Dir) != 0 {
			t.MatchPermissions(p.Dir, p.Receipt.Files)
		}
		if err := durable.SyncTree(p.Dir); err != nil {
			return err
		}
		t.step("flushed")
		if err := t.WriteReceipt(p.Folder, p.Receipt); err != nil {
			return err
		}
		t.step("receipted")
		if final := t.paths.folder(p.Folder); p.Dir != final {
			if err := durable.Rename(p.Dir, final); err != nil {
				return err
			}
		}
		t.step("placed")
	}
	durable.SyncDir(t.paths.packages())
	durable.SyncDir(t.Dir())
	return nil
}

// WriteReceipt replaces a package's receipt.
func (t *Tx) WriteReceipt(folder string, receipt *Receipt) error {
	return writeRecord(t.paths.receipt(folder), receipt)
}
