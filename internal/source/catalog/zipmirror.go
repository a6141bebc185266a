package catalog

import (
	"archive/zip"
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/manifest"
)

// mirrorZip writes a mirror as one zip file, which appears whole or not at all.
func mirrorZip(ctx context.Context, client *download.Client, lock *manifest.Lock, file string, signer Signer) error {
	if err := output.ZipMirror.Check(file); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return cannotWrite(file, err)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(file), ".mirror-")
	if err != nil {
		return cannotWrite(file, err)
	}
	defer func() { _ = durable.RemoveAll(scratch) }()
	signer.undated = true
	if err := MirrorSigned(ctx, client, lock, scratch, signer); err != nil {
		return err
	}
	err = output.ZipMirror.WriteWith(file, func(w io.Writer) error { return cmp.Or(zipFolder(scratch, w), ctx.Err()) })
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

// zipFolder does not compress, as artifacts are compressed already. The same files give the same bytes.
func zipFolder(folder string, out io.Writer) error {
	archive, tree := zip.NewWriter(out), os.DirFS(folder)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		in, err := tree.Open(name)
		if err != nil {
			return err
		}
		defer in.Close()
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err == nil {
			_, err = io.Copy(member, in)
		}
		return err
	})
	return cmp.Or(err, archive.Close())
}
