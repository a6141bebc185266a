package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/textfile"
)

// usage is what the running processes show of a prefix's packages. It covers those that hold no lease: a program that
// was started after `env`, and a worker whose launcher did not pass the lease on.
type usage struct {
	folders map[string]bool
	// complete is whether every process that could use the prefix was seen.
	complete bool
	// heirs holds, by generation, the PIDs of processes that may have its variables and do not show them.
	heirs map[int][]int
}

func (s *Store) findUsage() usage {
	launches := s.launches()
	running, complete := procs.List(s.paths.packages())
	u := usage{folders: map[string]bool{}, complete: complete, heirs: s.findHeirs(launches, procs.TableOf(running))}
	shared := procs.IsShared(s.paths.packages())
	mentions := map[string]bool{}
	for _, p := range running {
		u.complete = u.complete && (!p.Hidden || !shared)
		for _, file := range p.Files {
			mentions[file] = true
		}
		for _, word := range p.Words {
			for _, path := range pathsIn(word) {
				mentions[path] = true
			}
		}
	}
	for path := range mentions {
		u.folders[s.folderOf(path)] = true
	}
	return u
}

func (s *Store) findHeirs(launches map[string]launch, running procs.Table) map[int][]int {
	heirs := map[int][]int{}
	for id, l := range launches {
		for _, p := range l.heirs(running) {
			if number := generationOfLaunch(id); l.Shell || p.Titled {
				heirs[number] = append(heirs[number], p.PID)
			}
		}
	}
	if !procs.IsShared(s.paths.packages()) {
		return heirs
	}
	// Other people can launch from a prefix in which they cannot record it.
	for _, number := range s.generationNumbers() {
		made, err := os.Stat(s.paths.generation(number))
		for _, p := range running {
			if err == nil && p.Stranger && p.Titled && p.Age < time.Since(made.ModTime())+time.Second {
				heirs[number] = append(heirs[number], p.PID)
			}
		}
	}
	return heirs
}

// pathsIn returns the paths in an argument or a variable. A launch names its drivers in the files of a folder,
// or in the filter's rule.
func pathsIn(word string) []string {
	name, value, _ := strings.Cut(word, "=")
	paths := append(filepath.SplitList(value), word, value, native.RuleIn(environ.Env{word}).Device.Driver)
	if name == "OCL_ICD_VENDORS" {
		entries, _ := os.ReadDir(value)
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".icd" {
				const longestPath = 64 << 10
				library, _ := textfile.ReadStart(filepath.Join(value, entry.Name()), longestPath)
				paths = append(paths, strings.TrimSpace(string(library)))
			}
		}
	}
	return paths
}

// folderOf returns the package folder that a path leads into, under any name of the prefix, or "".
func (s *Store) folderOf(path string) string {
	const mark = "/packages/"
	path = filepath.ToSlash(path)
	for end := 0; strings.Contains(path[end:], mark); end-- {
		end += strings.Index(path[end:], mark) + len(mark)
		folder, _, _ := strings.Cut(path[end:], "/")
		if folder != "" && exists(s.paths.receipt(folder)) && locate.SameFile(path[:end], s.paths.packages()) {
			return folder
		}
	}
	return ""
}

// of says whether a process uses one of the packages that an old generation has and the live one has not, and failing
// that whether one might.
func (u usage) of(old, live *Generation) (used, mayBeUsed bool) {
	for _, e := range old.Entries {
		if e.Folder == "" || slices.ContainsFunc(live.Entries, func(kept Entry) bool { return kept.Folder == e.Folder }) {
			continue
		}
		used = used || u.folders[e.Folder]
		mayBeUsed = mayBeUsed || !u.complete || len(u.heirs[old.Number]) > 0 || e.Manifest.Provides != nil && !procs.SeesLibraries
	}
	return used, mayBeUsed
}
