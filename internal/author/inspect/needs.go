package inspect

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/manifest"
)

// Needs is what a set of programs needs from outside the artifact. Each program named is the most demanding one.
type Needs struct {
	// OpenCL links OpenCL, from wherever. It is nil if none does.
	OpenCL *Program
	// Loader calls a loader that the artifact does not ship. It is nil if none does.
	Loader *Program
	// Bundled is a program that exports OpenCL's functions, or nil.
	Bundled *Program
	// Glibc and GlibCXX need the system's C and C++ libraries. They are nil if none does.
	Glibc, GlibCXX *Program
	// CPU is marked as needing more than the baseline processor. It is nil if none is.
	CPU *Program
	// Outside are the libraries that are not shipped, each once, without the system's OpenCL loader.
	Outside []Link
	// Inside are the needs that a shipped library meets.
	Inside []Link
}

// Link is one program's need for one library.
type Link struct {
	From    *Program
	Library string
	// To is the shipped library of that name, or nil.
	To *Program
}

// NeedsOf sums up the needs of programs that are shipped together.
func NeedsOf(programs []*Program) Needs {
	var needs Needs
	shipped := shippedLibraries(programs)
	for _, p := range programs {
		if !p.LoaderAPI.IsZero() && (needs.Bundled == nil || p.LoaderAPI.Compare(needs.Bundled.LoaderAPI) > 0) {
			needs.Bundled = p
		}
	}
	seen := map[string]bool{}
	for _, p := range programs {
		for _, library := range p.Needed {
			link := Link{p, library, shipped.find(p, library)}
			switch key := libraryKey(p.OS, library); {
			case link.To != nil:
				needs.Inside = append(needs.Inside, link)
			case !isSystemLoader(library) && !seen[key]:
				seen[key], needs.Outside = true, append(needs.Outside, link)
			}
		}
		if p.LinksOpenCL {
			needs.OpenCL = higherAPI(needs.OpenCL, p)
			// A program that names no loader takes its functions from whichever library has them.
			if p.OpenCLLibrary == "" && needs.Bundled == nil || p.OpenCLLibrary != "" && shipped.find(p, p.OpenCLLibrary) == nil {
				needs.Loader = higherAPI(needs.Loader, p)
			}
		}
		if shipped.find(p, "libc.so.6") == nil {
			needs.Glibc = higherFloor(needs.Glibc, p, func(p *Program) binary.Floor { return p.Glibc })
		}
		if shipped.find(p, "libstdc++.so.6") == nil {
			needs.GlibCXX = higherFloor(needs.GlibCXX, p, (*Program).Libstdcxx)
		}
		needs.CPU = higherCPU(needs.CPU, p)
	}
	return needs
}

func higherAPI(best, p *Program) *Program {
	if best == nil || p.API.Compare(best.API) > 0 {
		return p
	}
	return best
}

func higherFloor(best, p *Program, floor func(*Program) binary.Floor) *Program {
	if floor(p).Version != "" && (best == nil || floor(p).Exceeds(floor(best).Version)) {
		return p
	}
	return best
}

// libraries holds shipped programs under each name by which they can be asked for.
type libraries map[string][]*Program

func shippedLibraries(programs []*Program) libraries {
	shipped := libraries{}
	for _, p := range programs {
		for _, name := range append([]string{p.Path, p.Soname}, p.Links...) {
			if key := libraryKey(p.OS, name); name != "" {
				shipped[key] = append(shipped[key], p)
			}
		}
	}
	return shipped
}

func (l libraries) find(from *Program, library string) *Program {
	for _, p := range l[libraryKey(from.OS, library)] {
		if slices.ContainsFunc(p.Arch, func(arch string) bool { return slices.Contains(from.Arch, arch) }) {
			return p
		}
	}
	return nil
}

func libraryKey(goos, library string) string {
	if goos == "windows" {
		library = strings.ToLower(library)
	}
	return goos + "/" + path.Base(library)
}

// OffPath returns the needs for shipped libraries that Linux's linker would not find, as they lie neither in
// the lib folders nor on a run path. Any program's run path counts, since a library may inherit it.
func (s *Summary) OffPath(needs Needs, lib []string) []Link {
	var searched []string
	for _, folder := range lib {
		searched = append(searched, filepath.Join(s.Dir, folder))
	}
	for _, p := range s.Programs {
		searched = append(searched, s.runPaths(p)...)
	}
	slices.Sort(searched)
	searched = slices.Compact(searched)
	var lost []Link
	seen := map[string]bool{}
	for _, link := range needs.Inside {
		if link.From.OS == "linux" && !seen[link.Library] && !strings.Contains(link.Library, "/") && !link.Standard() {
			if seen[link.Library] = true; !anyFolderHas(searched, link.Library) {
				lost = append(lost, link)
			}
		}
	}
	return lost
}

// runPaths returns the folders of this machine that a program's run paths stand for.
func (s *Summary) runPaths(p *Program) (folders []string) {
	home := filepath.Join(s.Dir, path.Dir(p.Path))
	origin := strings.NewReplacer("$ORIGIN", home, "${ORIGIN}", home, "@loader_path", home, "@executable_path", home)
	for _, folder := range p.RunPaths {
		if folder = origin.Replace(folder); filepath.IsAbs(folder) {
			folders = append(folders, filepath.Clean(folder))
		}
	}
	return folders
}

func anyFolderHas(folders []string, name string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// universalLevel is the API level that a manifest need not state, as every loader in use has it.
var universalLevel = manifest.APIVersion{Major: 1, Minor: 2}
