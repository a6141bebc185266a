// Package inspect holds the programs in an unpacked artifact against its manifest and against a machine.
package inspect

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
)

// Summary is what [Tree] found in a folder.
type Summary struct {
	// Dir is the folder. It must stay in place while the summary is in use.
	Dir string
	// Programs are the executables and shared libraries, in the order of their paths.
	Programs []*Program
	// damaged are the files that start like programs but cannot be read as such.
	damaged []damagedFile
}

// Program is one executable or shared library.
type Program struct {
	// Path is slash-separated and relative to the summary's Dir.
	Path string
	// Links are the paths of the symbolic links that lead to it.
	Links []string
	*binary.Info
}

type damagedFile struct {
	path  string
	cause error
}

// Tree inspects every program under dir. Of other files it reads only the first bytes.
func Tree(dir string) (*Summary, error) {
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	s := &Summary{Dir: root}
	byFile, links := map[string]*Program{}, map[string][]string{}
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		relative, err := filepath.Rel(root, file)
		if err != nil {
			return err
		}
		relative = filepath.ToSlash(relative)
		if entry.Type()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(file); err == nil {
				links[target] = append(links[target], relative)
			}
			return nil
		}
		info, err := binary.Inspect(file)
		var unreadable *fs.PathError
		switch {
		case errors.Is(err, binary.ErrNotBinary) || isLauncherTemplate(relative):
		case errors.As(err, &unreadable):
			return err
		case err != nil:
			s.damaged = append(s.damaged, damagedFile{relative, err})
		default:
			byFile[file] = &Program{Path: relative, Info: info}
			s.Programs = append(s.Programs, byFile[file])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for file, program := range byFile {
		program.Links = links[file]
	}
	return s, nil
}

// isLauncherTemplate recognises the Windows stubs that Python's packaging tools carry, as data, on every system.
func isLauncherTemplate(file string) bool {
	folder := path.Base(path.Dir(file))
	return path.Ext(file) == ".exe" && (folder == "distlib" || folder == "setuptools")
}

// For returns the programs that are built for a system. An empty name stands for any.
func (s *Summary) For(goos, arch string) []*Program {
	return slices.DeleteFunc(slices.Clone(s.Programs), func(p *Program) bool {
		return goos != "" && p.OS != goos || arch != "" && !slices.Contains(p.Arch, arch)
	})
}

// Systems returns the operating systems and the architectures that any of the programs is built for, sorted.
func Systems(programs []*Program) (systems, archs []string) {
	for _, p := range programs {
		systems, archs = append(systems, p.OS), append(archs, p.Arch...)
	}
	slices.Sort(systems)
	slices.Sort(archs)
	return slices.Compact(systems), slices.Compact(archs)
}

func (p *Program) system() string { return p.OS + "/" + strings.Join(p.Arch, "+") }

func (s *Summary) has(relative string, folder bool) bool {
	stat, err := os.Stat(filepath.Join(s.Dir, filepath.FromSlash(relative)))
	return err == nil && stat.IsDir() == folder
}

// NamingLoader returns the first program that names an OpenCL loader, or nil. It reads each program whole.
func (s *Summary) NamingLoader() *Program {
	for _, p := range s.Programs {
		if binary.LoadersNamedIn(filepath.Join(s.Dir, filepath.FromSlash(p.Path))) != nil {
			return p
		}
	}
	return nil
}
