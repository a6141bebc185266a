package unpack

import (
	"path"
	"slices"
)

func (w *writer) addSymlink(n *node, target string) error {
	if target == "" {
		return refuse(n.path, "is a link to nothing")
	}
	if problem := pathProblem(target); problem != "" {
		return refuse(n.path, "is a link to %.200q, which %s", target, problem)
	}
	n.target = target
	w.nameBytes += len(target)
	w.links = append(w.links, n)
	return nil
}

func (w *writer) addHardLink(n *node, target string) error {
	original := w.find(target)
	switch {
	case original != nil && original.target != "":
		return w.addSymlink(n, original.target)
	case original == nil || original.file == nil:
		return refuse(n.path, "is a hard link to %.200q, which is not an earlier file of the archive", target)
	}
	return w.duplicate(n, original)
}

// duplicate makes n a hard link to a file or, on a disk that has no such links, a copy of it.
func (w *writer) duplicate(n, original *node) error {
	w.files = append(w.files, n)
	if w.root.Link(original.path, n.path) == nil {
		n.file = original.file
		return nil
	}
	n.file = &File{Size: original.file.Size, Executable: original.file.Executable}
	if err := w.countBytes(n.file.Size); err != nil {
		return err
	}
	body, err := w.root.Open(original.path)
	if err != nil {
		return asDiskError(err)
	}
	defer body.Close()
	return w.write(n, entry{size: n.file.Size, body: body})
}

// makeLinks checks all the symbolic links, then makes them and returns them.
// Windows lets few users make one, so there each becomes a copy of what it points at.
func (w *writer) makeLinks() (links []File, err error) {
	for _, link := range w.links {
		if err := w.ctx.Err(); err != nil {
			return nil, err
		}
		if _, err := w.resolve(link); err != nil {
			return nil, err
		}
	}
	for _, link := range w.links {
		if w.windows {
			err = w.copyTo(link.path, link.parent, link, nil)
		} else {
			links = append(links, File{Path: link.path, Link: link.target})
			err = asDiskError(w.root.Symlink(link.target, link.path))
		}
		if err != nil {
			return nil, err
		}
	}
	return links, nil
}

// copyTo puts what source is, or points at, at the path dest in the folder parent. A dangling link is left out.
// The copies stay out of the tree, which goes on describing the archive. above holds the folders being copied.
func (w *writer) copyTo(dest string, parent, source *node, above []*node) (err error) {
	if source.target != "" {
		if source, err = w.resolve(source); source == nil {
			return err
		}
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if err := w.countEntry(dest); err != nil {
		return err
	}
	n := &node{path: dest, parent: parent}
	if !source.isDir() {
		return w.duplicate(n, source)
	}
	if slices.Contains(above, source) {
		return refuse(dest, "is a link to a folder that holds it, which cannot be made into a copy for Windows")
	}
	if err := w.mkdir(n); err != nil {
		return err
	}
	for _, child := range source.children {
		if err := w.copyTo(path.Join(dest, path.Base(child.path)), n, child, append(above, source)); err != nil {
			return err
		}
	}
	return nil
}
