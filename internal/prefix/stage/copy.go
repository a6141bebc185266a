package stage

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
)

// FreshCopy unpacks an installed package again in a temporary place, and flushes it to disk, so that its files can
// replace damaged ones in p.Folder.
func (s *Stager) FreshCopy(ctx context.Context, p *Package) (fresh store.Staged, err error) {
	if err := s.download(ctx, []*Package{p}); err != nil {
		return fresh, err
	}
	// An archive that an earlier release installed as one file is restored as that.
	asFile := *p.Artifact
	asFile.Format = manifest.FormatFile
	if receipt, err := s.Tx.Receipt(p.Folder); err == nil && receipt.Key == ContentKey(&asFile, "") {
		p.Artifact, p.Key = &asFile, receipt.Key
	}
	// conda writes the folder's path into the files. The temporary name is as long as the real one, so the real one
	// can be substituted even inside a binary.
	temporary := "_" + p.Folder[1:]
	if fresh, err = s.unpack(ctx, p, temporary); err != nil {
		return fresh, err
	}
	if p.IsConda() {
		if err := replaceInFiles(fresh.Dir, fresh.Receipt.Files, temporary, p.Folder); err != nil {
			return fresh, err
		}
		fresh.Receipt.FixedPath = s.Tx.Path(p.Folder)
		if fresh.Receipt.Files, err = store.Scan(fresh.Dir, nil); err != nil {
			return fresh, err
		}
	}
	return fresh, durable.SyncTree(fresh.Dir)
}

func replaceInFiles(dir string, files []store.File, old, replacement string) error {
	for _, f := range slices.DeleteFunc(slices.Clone(files), func(f store.File) bool { return f.Checksum == "" }) {
		path := filepath.Join(dir, f.Path)
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if !bytes.Contains(data, []byte(old)) {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if err := durable.WriteFile(path, bytes.ReplaceAll(data, []byte(old), []byte(replacement)), info.Mode()); err != nil {
			return err
		}
	}
	return nil
}
