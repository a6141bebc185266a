package app

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// maxLibraries bounds the search for OpenCL among a program's libraries.
const maxLibraries = 256

// Program is a file that can be started.
type Program struct {
	Path string
	// Env is the environment that it runs in. It is nil for a program of the system that is not Python's.
	Env *Environment
	// Known is its software, if a built-in profile has a program of that name.
	Known *Software
	// IsPython is true of an interpreter, and of a script for one.
	IsPython bool

	isScript bool
	// code is a notebook's. It is nil for any other file.
	code []byte
	// lostInterpreter is the one on a script's first line, if it does not exist and no other was named.
	lostInterpreter string
	vars            environ.Env
}

// isProgram reports whether a file is a program, a library or a script, and so no manifest.
func isProgram(path string) bool {
	start := readStart(path)
	if bytes.HasPrefix(start, []byte("#!")) || locate.IsFile(path) && strings.EqualFold(filepath.Ext(path), ".py") {
		return true
	}
	_, err := binary.Inspect(path)
	return start != nil && !errors.Is(err, binary.ErrNotBinary)
}

func readStart(path string) []byte {
	if !locate.IsFile(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1024))
	return start
}

// readProgram tells a program's environment from where it lies and from its first line. A Python script that
// names no interpreter of its own gets that of the environment usual or, if that is nil, the first on PATH.
func readProgram(vars environ.Env, path string, usual *Environment) *Program {
	path, _ = filepath.Abs(path)
	p := &Program{Path: path, vars: vars}
	start := readStart(path)
	interpreter, fromPath := interpreterOf(start)
	p.isScript = interpreter != "" || strings.EqualFold(filepath.Ext(path), ".py")
	switch {
	case isPython(path) && !p.isScript:
		p.Env, p.IsPython = At(vars, path), true
	case isPython(interpreter) && !fromPath && locate.IsFile(interpreter):
		p.Env, p.IsPython = At(vars, interpreter), true
	case isPython(interpreter) && !fromPath && usual == nil:
		p.lostInterpreter = interpreter
	case isPython(interpreter) || p.isScript && interpreter == "":
		p.IsPython = true
		python, err := vars.LookPath(cmp.Or(interpreter, "python3"))
		if err != nil {
			python, err = vars.LookPath("python3")
		}
		if p.Env = usual; usual == nil && err == nil {
			p.Env = At(vars, python)
		}
		// On Windows python3 is, if anything, a stub that opens the Store.
		if usual == nil && (p.Env == nil || p.Env.sites == nil) {
			p.Env = cmp.Or(append(pythons(vars), p.Env)...)
		}
	case probe.AppOf(path) != "":
		p.Env = At(vars, probe.AppOf(path))
		// pip and conda start a script from a shell if the interpreter's path is long.
		p.IsPython = p.isScript && bytes.Contains(start, []byte("'''exec'"))
	}
	name := strings.TrimSuffix(filepath.Base(path), ".exe")
	if profile := profiles.Named(name); profile != nil && slices.Contains(profile.Software.Programs, name) {
		p.Known = ofProgram(profile, path, cmp.Or(p.Env, newEnvironment(p.vars, "", "", nil)))
		if !p.Known.Installed {
			p.Known = nil // It is there without the plugin.
		}
	}
	return p
}

func isPython(path string) bool {
	return path != "" && slices.Contains([]string{"python", "pythonw", "pypy"}, strings.TrimRight(strings.TrimSuffix(filepath.Base(path), ".exe"), "0123456789.t"))
}

// interpreterOf returns the program on a script's first line, and whether env is to find it on PATH.
func interpreterOf(start []byte) (program string, fromPath bool) {
	line, _, _ := strings.Cut(strings.TrimPrefix(string(start), "\ufeff"), "\n")
	command, isScript := strings.CutPrefix(line, "#!")
	words := slices.DeleteFunc(strings.Fields(command), func(word string) bool { return strings.HasPrefix(word, "-") })
	switch {
	case !isScript || len(words) == 0:
		return "", false
	case filepath.Base(words[0]) == "env" && len(words) > 1:
		return words[1], true
	}
	return words[0], false
}

// linksLoader reports whether the program's own file links OpenCL, so that it is no wrapper around another.
func (p *Program) linksLoader() bool {
	info, err := binary.Inspect(p.Path)
	return err == nil && info.LinksOpenCL
}

// software returns what the program is known to be, or to import, or else what its own file says. It may be nothing.
func (p *Program) software() ([]*Software, error) {
	if p.Known != nil {
		return []*Software{p.Known}, nil
	}
	if p.lostInterpreter != "" {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s names the interpreter %s, which does not exist", p.Path, p.lostInterpreter).
			WithFix("name the Python that runs it with --app")
	}
	if c, err := p.inspect(); err != nil {
		return nil, err
	} else if c != nil {
		return []*Software{c}, nil
	}
	return p.imports()
}

// imports returns the OpenCL users that a Python script imports by name, installed or not.
func (p *Program) imports() (found []*Software, err error) {
	if !p.IsPython || !p.isScript {
		return nil, nil
	}
	env := cmp.Or(p.Env, newEnvironment(p.vars, "", "", nil))
	statements := regexp.MustCompile(`(?m)(?:^\x{feff}?|;|:)[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|(?:import|%load_ext)[ \t]+([\w., \t]+))`)
	code := p.code
	if code == nil {
		code = readFile(p.Path)
	}
	for _, match := range statements.FindAllStringSubmatch(string(code), -1) {
		for item := range strings.SplitSeq(match[1]+match[2], ",") {
			item = strings.TrimSpace(item)
			module := item[:strings.IndexAny(item+" ", ". \t")]
			if beside := filepath.Join(filepath.Dir(p.Path), module); locate.IsFile(beside+".py") || locate.IsFile(filepath.Join(beside, "__init__.py")) {
				continue // The script's own folder comes first.
			}
			c, err := env.named(module)
			if err != nil {
				return nil, err
			}
			if profile := profiles.Named(module); c == nil && profile != nil && slices.Contains(profile.Software.Modules, module) {
				c = env.Absent(profile)
			}
			if c != nil && c.Profile.Software.Distributions != nil &&
				!slices.ContainsFunc(found, func(other *Software) bool { return other.Profile.Name == c.Profile.Name }) {
				c.ImportedBy = filepath.Base(p.Path)
				found = append(found, c)
			}
		}
	}
	return found, nil
}

// inspect makes a profile for a binary that has none, from what it and its libraries link or name.
// It returns nil if there is no sign of OpenCL.
func (p *Program) inspect() (*Software, error) {
	if p.isScript || p.IsPython {
		return nil, nil
	}
	info, err := binary.Inspect(p.Path)
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "cannot read the program %s: %w", p.Path, err)
	}
	profile := &manifest.Manifest{Name: filepath.Base(p.Path), OpenCL: &manifest.Needs{}, Software: &manifest.Software{}}
	profile.Software.Programs = []string{profile.Name}
	linker, linked := p.findLinker(info)
	if linker != nil {
		profile.OpenCL.Loader.Level, _ = manifest.ParseFloor(linker.API.String())
	} else if profile.Software.Loader.Opens = binary.LoadersNamedIn(p.Path); profile.Software.Loader.Opens == nil {
		if linked = p.Path; !probe.HoldsLoader(linked) {
			return nil, nil
		}
	}
	c := ofProgram(profiles.Complete(profile), p.Path, cmp.Or(p.Env, newEnvironment(p.vars, "", "", nil)))
	c.linked, c.System = linked, &manifest.Artifact{ID: profile.Name, OS: info.OS}
	if len(info.Arch) == 1 {
		c.System.Arch = info.Arch[0]
	}
	return c, nil
}

// findLinker returns the first of a program and its libraries that links OpenCL, and the loader on its run path, if any.
func (p *Program) findLinker(info *binary.Info) (linker *binary.Info, loader string) {
	for path, info := range withLibraries(p.vars, p.Path, info) {
		if info.LinksOpenCL {
			return info, onRunPath(path, info, info.OpenCLLibrary)
		}
	}
	return nil, ""
}

// withLibraries yields a binary and then the libraries that it needs, in the linker's order.
func withLibraries(vars environ.Env, path string, info *binary.Info) iter.Seq2[string, *binary.Info] {
	type file struct {
		path string
		info *binary.Info
	}
	return func(yield func(string, *binary.Info) bool) {
		queue, seen := []file{{path, info}}, map[string]bool{}
		for ; len(queue) > 0 && len(seen) < maxLibraries && yield(queue[0].path, queue[0].info); queue = queue[1:] {
			next := queue[0]
			for _, name := range next.info.Needed {
				if seen[name] {
					continue
				}
				seen[name] = true
				library := cmp.Or(onRunPath(next.path, next.info, name), probe.Options{Env: vars}.FindLibrary(name))
				if needed, err := binary.Inspect(library); err == nil {
					queue = append(queue, file{library, needed})
				}
			}
		}
	}
}

// onRunPath returns the library of that name in the folders that a binary has the linker search, or "".
func onRunPath(path string, info *binary.Info, name string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	folders, origin := info.RunPaths, filepath.Dir(path)
	if info.OS == "windows" {
		folders = []string{origin}
	}
	expand := strings.NewReplacer("${ORIGIN}", origin, "$ORIGIN", origin, "@loader_path", origin, "@executable_path", origin)
	for _, folder := range folders {
		if library := filepath.Join(expand.Replace(folder), filepath.Base(name)); locate.IsFile(library) {
			return library
		}
	}
	return ""
}

// HoldsOpenCLProgram reports whether a program or a library directly in the environment's folders links OpenCL.
func (e *Environment) HoldsOpenCLProgram() bool {
	var paths []string
	for _, folder := range probe.LibraryFolders(e.Dir) {
		paths = append(paths, glob(folder, "*")...)
	}
	return slices.ContainsFunc(paths[:min(len(paths), 4*maxLibraries)], func(path string) bool {
		info, err := binary.Inspect(path)
		return err == nil && info.LinksOpenCL
	})
}
