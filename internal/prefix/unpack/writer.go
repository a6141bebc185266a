package unpack

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/prefix/checksum"
)

// entry is one member of an archive, in any format.
type entry struct {
	name     string
	mode     fs.FileMode
	size     int64
	modified time.Time
	body     io.Reader
	// target is where a symbolic or hard link points.
	target   string
	hardLink bool
}

// writer puts entries on disk. Of an entry's mode it keeps only whether a file can be run,
// so that nothing is setuid and every folder can be emptied again.
type writer struct {
	*tree
	ctx    context.Context
	root   *os.Root
	buffer []byte

	// folder stays open between files, as os.Root would otherwise walk the whole path for each.
	folder     *os.Root
	folderNode *node

	files []*node
	links []*node
}

func newWriter(ctx context.Context, r rules, dir string) (*writer, error) {
	if err := os.MkdirAll(dir, durable.FolderMode); err != nil {
		return nil, asDiskError(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, asDiskError(err)
	}
	return &writer{tree: newTree(r), ctx: ctx, root: root, buffer: make([]byte, chunkSize)}, nil
}

func (w *writer) close() {
	if w.folder != nil {
		w.folder.Close()
	}
	w.root.Close()
}

func (w *writer) add(e entry) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if e.mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return refuse(e.name, "is a device, a FIFO or another special file")
	}
	n, err := w.insert(e.name, e.mode.IsDir(), w.mkdir)
	switch {
	case err != nil || e.mode.IsDir():
		return err
	case n.file != nil || n.target != "":
		return w.checkRepeat(n, e)
	case e.hardLink:
		return w.addHardLink(n, e.target)
	case e.mode.Type() == fs.ModeSymlink:
		return w.addSymlink(n, e.target)
	}
	if err := w.countBytes(e.size); err != nil {
		return err
	}
	n.file = &File{Size: e.size, Executable: e.mode&0o111 != 0}
	w.files = append(w.files, n)
	return w.write(n, e)
}

// checkRepeat passes over an entry that only repeats an earlier one, as `find . | tar -T -` writes them.
func (w *writer) checkRepeat(n *node, e entry) error {
	same := false
	switch {
	case e.hardLink:
		original := w.find(e.target)
		same = original != nil && !original.isDir() && original.content() == n.content()
	case e.mode.Type() == fs.ModeSymlink:
		same = n.file == nil && e.target == n.target
	case n.file != nil && n.file.Size == e.size:
		if err := w.countBytes(e.size); err != nil {
			return err
		}
		var sum checksum.Sum
		if _, err := io.CopyBuffer(&sum, e.body, w.buffer); err != nil {
			return err
		}
		same = sum.String() == n.file.Checksum
	}
	if !same {
		return refuse(e.name, "appears twice, with different content")
	}
	return nil
}

// openFolder opens a folder of the tree, and closes the one before.
func (w *writer) openFolder(n *node) (*os.Root, error) {
	if n != w.folderNode {
		folder, err := w.root.OpenRoot(n.path)
		if err != nil {
			return nil, asDiskError(err)
		}
		if w.folder != nil {
			w.folder.Close()
		}
		w.folder, w.folderNode = folder, n
	}
	return w.folder, nil
}

func (w *writer) mkdir(n *node) error { return asDiskError(w.root.Mkdir(n.path, durable.FolderMode)) }

// write copies a file's body. The archive readers see to it that the body has the declared size.
func (w *writer) write(n *node, e entry) error {
	folder, err := w.openFolder(n.parent)
	if err != nil {
		return err
	}
	name, perm := path.Base(n.path), fs.FileMode(0o644)
	if n.file.Executable {
		perm = 0o755
	}
	out, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return asDiskError(err)
	}
	var sum checksum.Sum
	for last := false; !last && err == nil; {
		size, readErr := fill(e.body, w.buffer)
		if last = errors.Is(readErr, io.EOF); last {
			readErr = nil
		}
		_, writeErr := io.MultiWriter(&sum, out).Write(w.buffer[:size])
		err = cmp.Or(readErr, asDiskError(writeErr), w.ctx.Err())
	}
	n.file.Checksum = sum.String()
	startFlush(out, e.size)
	if err = cmp.Or(err, asDiskError(out.Close())); err == nil && e.modified.Unix() > 0 {
		// Python takes a shipped .pyc for stale, and rewrites it, unless its source keeps its date.
		_ = folder.Chtimes(name, time.Time{}, e.modified)
	}
	return err
}

// finish makes the links and lists what was written.
func (w *writer) finish() ([]File, error) {
	links, err := w.makeLinks()
	if err != nil {
		return nil, err
	}
	files := append(make([]File, 0, len(links)+len(w.files)), links...)
	for _, n := range w.files {
		file := *n.file
		file.Path = n.path
		files = append(files, file)
	}
	return files, nil
}

// startFlush starts writing a large file to disk. Small files are cheaper to flush together, later.
func startFlush(file *os.File, size int64) {
	if size >= 64<<10 {
		durable.StartFlush(file)
	}
}
