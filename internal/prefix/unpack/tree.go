package unpack

import (
	"fmt"
	"path"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

const (
	// maxLinkHops is as many links as Linux follows in one path.
	maxLinkHops = 40
	// maxNameBytes bounds the memory that the paths of an archive take together.
	maxNameBytes = 256 << 20
)

// node is a folder, a file or a symbolic link.
type node struct {
	path   string
	parent *node
	// children is keyed by folded name. It is nil except in a folder.
	children map[string]*node
	// file is set for a file, and shared by its hard links. target is set for a symbolic link.
	file   *File
	target string
}

func (n *node) isDir() bool { return n.children != nil }

// content identifies what a file or a link holds, so that a repeated entry can be compared with the first.
func (n *node) content() File {
	if n.file == nil {
		return File{Link: n.target}
	}
	return *n.file
}

// tree holds the archive's names so far, and counts them and their sizes against the limits.
type tree struct {
	rules
	top *node

	entries   int
	nameBytes int
	bytes     int64
}

func newTree(r rules) *tree {
	return &tree{rules: r, top: &node{path: ".", children: map[string]*node{}}}
}

func (t *tree) tooMany() error {
	return refusal(fmt.Sprintf("it has more than the limit of %d entries", t.maxEntries))
}

func (t *tree) tooLarge() error {
	return refusal(fmt.Sprintf("it unpacks to more than the limit of %s", manifest.Size(t.maxBytes)))
}

func (t *tree) countEntry(name string) error {
	t.entries++
	t.nameBytes += len(name)
	switch {
	case t.entries > t.maxEntries:
		return t.tooMany()
	case t.nameBytes > maxNameBytes:
		return refusal(fmt.Sprintf("its names take more than the limit of %s", manifest.Size(maxNameBytes)))
	}
	return nil
}

func (t *tree) countBytes(size int64) error {
	if size < 0 || size > t.maxBytes-t.bytes {
		return t.tooLarge()
	}
	t.bytes += size
	return nil
}

// insert enters a name and the folders above it, and calls mkdir for each folder that is new.
// A name that comes again, in the same spelling, returns the node that it has.
func (t *tree) insert(name string, isDir bool, mkdir func(*node) error) (*node, error) {
	parts, err := t.split(name)
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 && !isDir {
		return nil, refuse(name, "is not a file name")
	}
	at, isNew := t.top, false
	for i, part := range parts {
		wantDir, key := isDir || i < len(parts)-1, fold(part)
		child := at.children[key]
		switch isNew = child == nil; {
		case isNew:
			child = &node{path: path.Join(at.path, part), parent: at}
			at.children[key] = child
			if err := t.countEntry(child.path); err != nil {
				return nil, err
			}
			if wantDir {
				child.children = map[string]*node{}
				if err := mkdir(child); err != nil {
					return nil, err
				}
			}
		case path.Base(child.path) != part:
			return nil, refuse(name, "collides with %+q on disks that ignore letter case or the encoding of accents", child.path)
		case wantDir && child.target != "":
			return nil, refuse(name, "would be written through the link %q", child.path)
		case wantDir != child.isDir():
			return nil, refuse(child.path, "is both a file and a folder")
		}
		at = child
	}
	if !isNew {
		err = t.countEntry("")
	}
	return at, err
}

// find returns the node that has this name, or nil. It follows no links.
func (t *tree) find(name string) *node {
	parts, err := t.split(name)
	if err != nil {
		return nil
	}
	at := t.top
	for _, part := range parts {
		if at = at.children[fold(part)]; at == nil {
			return nil
		}
	}
	return at
}

// resolve follows a link as the system would, and returns where it ends: nil if that is a place inside the folder
// where nothing is. A name that is absent counts as a folder, since a program may create it later.
func (t *tree) resolve(link *node) (*node, error) {
	at, absent := link.parent, 0
	pending := strings.Split(link.target, "/")
	for hops := 1; len(pending) > 0; {
		part := pending[0]
		pending = pending[1:]
		child := at.children[fold(part)]
		switch {
		case part == "" || part == ".":
		case part == ".." && absent > 0:
			absent--
		case part == "..":
			if at = at.parent; at == nil {
				return nil, refuse(link.path, "is a link to %q, which leaves the folder", link.target)
			}
		case absent > 0 || child == nil:
			absent++
		case path.Base(child.path) != part && (child.target != "" || len(pending) > 0):
			// Only a disk that ignores letter case would follow this link, so its target cannot be checked.
			return nil, refuse(link.path, "is a link that spells %q as %q", child.path, part)
		case child.target == "":
			at = child
		default:
			if hops++; hops > maxLinkHops {
				return nil, refuse(link.path, "is a link in a circle, or in a chain of more than %d", maxLinkHops)
			}
			pending = append(strings.Split(child.target, "/"), pending...)
		}
	}
	if absent > 0 {
		return nil, nil
	}
	return at, nil
}
