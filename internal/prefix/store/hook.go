package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// hook records the start-up hook that a prefix keeps in its application's site-packages.
//
// The hook names no plugin. It adds the folders that the pointer file lists under its tag, so it can be written
// before one switch and removed after another.
type hook struct {
	header
	App  string `json:"app"`
	Site string `json:"site"`
	// Program is the clresolve that the hook runs: absolute, or relative to Site.
	Program string `json:"program,omitempty"`
	// Digests tells files that another release wrote from damaged ones.
	Digests map[string]string `json:"digests,omitempty"`
}

// legacyHookPrefix starts the .pth file of release 0.1, which had no other file and only extended sys.path.
const legacyHookPrefix = "# Written by clresolve, which removes it with the last plugin.\nimport sys; exec("

// hookOf returns the hook that a generation should have, or nil. Only Python plugins cannot do without it.
func (s *Store) hookOf(g *Generation) *hook {
	h := &hook{App: g.App, Site: g.Site}
	if h.Site == "" {
		if choice, _ := s.Choice(); g.App == "" || len(g.Entries) == 0 && choice.Device == "" && !s.IsShared(g.App) {
			return nil
		}
		app, err := probe.DescribeApp(s.Absolute(g.App))
		if err != nil || app.Python == nil {
			return nil
		}
		site, _ := filepath.Rel(app.Dir, app.Python.SitePackages)
		h.Site = filepath.ToSlash(site)
	}
	_ = readRecord(s.paths.record(hookKind, h.tag()), h) // There is none until the hook is written.
	return h
}

func (h *hook) tag() string { return shortHash(h.App + "\x00" + h.Site) }

func (h *hook) pointerLines(g *Generation) string {
	var lines strings.Builder
	for _, e := range g.Entries {
		for _, dir := range e.Paths.Python {
			if !strings.ContainsAny(dir, "\r\n") {
				fmt.Fprintf(&lines, "python %s %s\n", h.tag(), path.Join("packages", e.Folder, dir))
			}
		}
	}
	return lines.String()
}

// recordedHook returns a hook's folder and its files' names. The names follow from where the prefix is, so prefixes
// can share an application, and a copy of a prefix leaves the original's files alone.
func (s *Store) recordedHook(h *hook) (site string, files pyhook.Hook) {
	site, root := filepath.Join(s.Absolute(h.App), h.Site), s.Dir()
	if relative, err := filepath.Rel(site, root); err == nil && !filepath.IsAbs(h.App) {
		root = filepath.ToSlash(relative)
	}
	return site, pyhook.Hook{ID: hookID(root, h.tag()), Prefix: root, Tag: h.tag(), Program: h.Program, Home: path.Join(h.App, h.Site), Filter: hookFilter()}
}

// hookFilter is empty where a variable alone can hide every driver.
func hookFilter() string {
	if runtime.GOOS != "windows" {
		return ""
	}
	return native.Filter.Content()
}

func hookID(root, tag string) string { return shortHash(root + "\x00" + tag) }

// currentHook returns the folder and the files of the hook that this program would write.
func (s *Store) currentHook(h *hook) (site string, files pyhook.Hook) {
	site, files = s.recordedHook(h)
	if program := findProgram(); program != "" {
		program = cmp.Or(s.ownCopy(h.App, program), program)
		files.Program = program
		if relative, err := filepath.Rel(site, program); err == nil && locate.Within(s.Absolute(h.App), program) {
			files.Program = filepath.ToSlash(relative)
		}
	}
	return site, files
}

// RepairHook returns the files of a hook that belongs to no prefix, or nil if there is no program for it to run.
func RepairHook() []pyhook.File {
	if program := findProgram(); program != "" {
		return pyhook.RepairFiles(program)
	}
	return nil
}

// findProgram returns this executable if it is clresolve and not a host of the library, else the one on PATH, or "".
func findProgram() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasSuffix(info.Path, "/clresolve/cmd/clresolve") {
		if self, err := os.Executable(); err == nil {
			return self
		}
	}
	if found, err := exec.LookPath("clresolve"); err == nil && filepath.IsAbs(found) {
		return found
	}
	return ""
}

func readIn(site, name string) string {
	data, _ := os.ReadFile(filepath.Join(site, name))
	return string(data)
}

// changedFile returns the path of the first of a hook's files that is not as it was written, or "".
func (s *Store) changedFile(h *hook) string {
	site, files := s.recordedHook(h)
	for _, f := range files.Files() {
		// Another release's hook may have fewer files.
		if digest, isKnown := h.Digests[f.Name]; (isKnown || h.Digests == nil) && shortHash(readIn(site, f.Name)) != digest {
			return filepath.Join(site, f.Name)
		}
	}
	return ""
}

// DamagedHookFile returns the path of a file of the generation's hook that is missing or changed, and otherwise "".
func (s *Store) DamagedHookFile(g *Generation) string {
	h := s.hookOf(g)
	if h == nil || g.Site == "" && h.Digests == nil {
		return ""
	}
	if site, files := s.recordedHook(h); strings.HasPrefix(readIn(site, files.PathFile()), legacyHookPrefix) {
		return ""
	}
	return s.changedFile(h)
}

// HookFolder returns the folder of the generation's hook, or "".
func (s *Store) HookFolder(g *Generation) string {
	h := s.hookOf(g)
	if h == nil {
		return ""
	}
	site, files := s.recordedHook(h)
	return filepath.Join(site, files.Package())
}

// HookOutdated reports whether [Tx.UpdateHook] would write anything.
func (s *Store) HookOutdated(g *Generation) bool {
	h := s.hookOf(g)
	if h == nil {
		return false
	}
	site, files := s.currentHook(h)
	program := findProgram()
	if copied := s.ownCopy(h.App, program); copied != "" && !isCopyOf(program, copied) {
		return true
	}
	return s.changedFile(h) != "" || slices.ContainsFunc(files.Files(), func(f pyhook.File) bool { return readIn(site, f.Name) != f.Content })
}

// HookWorks reports whether the generation's hook is whole and can run its program.
func (s *Store) HookWorks(g *Generation) bool {
	h := s.hookOf(g)
	if h == nil || h.Program == "" || s.changedFile(h) != "" {
		return false
	}
	site, _ := s.recordedHook(h)
	_, err := exec.LookPath(fromSite(site, h.Program))
	return err == nil
}

func fromSite(site, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(site, path)
}

// FollowedBy returns the prefix whose hook decides launches in a site-packages folder, or nil.
// As in the hook itself, that is the first by file name that still counts the hook as its own.
func FollowedBy(site string) *Store {
	for _, files := range hooksIn(site) {
		s := Open(fromSite(site, files.Prefix))
		if isOwn, isCopy := s.recognise(site, files); isOwn && !isCopy {
			return s
		}
	}
	return nil
}

// hooksIn returns enough to name the files of each prefix's hook in a site-packages folder, in order of file name.
func hooksIn(site string) (hooks []pyhook.Hook) {
	entries, _ := os.ReadDir(site)
	for _, entry := range entries {
		id := pyhook.IDOf(entry.Name())
		if id == "" {
			continue
		}
		if root := pyhook.PrefixOf(readIn(site, entry.Name())); root != "" {
			hooks = append(hooks, pyhook.Hook{ID: id, Prefix: root, Filter: hookFilter()})
		}
	}
	return hooks
}

// recognise reports whether the prefix has a record of a hook that was found in site, and whether that hook is only
// a copy of one that is still in its recorded place. A prefix that cannot be read is taken to own the hook, so that
// the caller meets the error.
func (s *Store) recognise(site string, found pyhook.Hook) (isOwn, isCopy bool) {
	if _, err := os.ReadDir(s.paths.state()); os.IsPermission(err) {
		return true, false
	}
	for _, tag := range s.ids(hookKind) {
		if hookID(found.Prefix, tag) != found.ID {
			continue
		}
		h := &hook{}
		if readRecord(s.paths.record(hookKind, tag), h) != nil {
			return true, false
		}
		original, _ := s.recordedHook(h)
		return true, exists(filepath.Join(original, found.Package())) && !locate.SameFile(original, site)
	}
	return false, false
}

// removeCopiedHooks removes the hooks that came along when an environment was copied. They are idle, but would
// compete with its own hook once the original had gone.
func removeCopiedHooks(site string) {
	for _, files := range hooksIn(site) {
		if _, isCopy := Open(fromSite(site, files.Prefix)).recognise(site, files); isCopy {
			removeHookFiles(site, files)
		}
	}
}

// UpdateHook brings a generation's hook up to date. It fails only if the application would not find its Python plugins.
func (t *Tx) UpdateHook(g *Generation) error {
	if !t.HookOutdated(g) {
		return nil
	}
	h := t.hookOf(g)
	record := t.paths.record(hookKind, h.tag())
	isNew := !exists(record)
	// The record goes first, so that a sweep finds whatever a killed run has written.
	if err := writeRecord(record, h); err != nil {
		return err
	}
	t.step("hook-recorded")
	site, files := t.currentHook(h)
	var err error
	program := findProgram()
	if copied := t.ownCopy(h.App, program); copied != "" {
		err = copyProgram(program, copied)
	}
	if err = cmp.Or(err, writeHookFiles(site, files)); err != nil {
		if isNew {
			t.removeHook(h)
		}
		if t.DamagedHookFile(g) == "" {
			return nil
		}
		return manifest.Errorf(manifest.CodePrefixUnavailable, "cannot put the start-up hook in %s: %w", t.Absolute(h.App), err).
			WithFix("install as a user who may write to " + site)
	}
	if exists(t.paths.generation(g.Number)) {
		_ = t.createLease(g.Number) // An earlier release left none, or one that the hook cannot map.
	}
	removeCopiedHooks(site)
	h.Program, h.Digests = files.Program, map[string]string{}
	for _, f := range files.Files() {
		h.Digests[f.Name] = shortHash(f.Content)
	}
	err = writeRecord(record, h)
	t.step("hooked")
	return err
}

// unfinishedSuffix gives a half-written file a name that Python ignores and that a sweep can work out.
const unfinishedSuffix = ".unfinished"

func writeHookFiles(site string, files pyhook.Hook) error {
	folder := filepath.Join(site, files.Package())
	if err := os.Mkdir(folder, 0o755); err != nil && !os.IsExist(err) {
		return err
	}
	// Python dates its bytecode only to the second.
	_ = durable.RemoveAll(filepath.Join(folder, "__pycache__"))
	for _, f := range files.Files() {
		if readIn(site, f.Name) == f.Content {
			continue // Windows would refuse to replace a filter that is in use.
		}
		file := filepath.Join(site, f.Name)
		if err := durable.WriteFileVia(file+unfinishedSuffix, file, []byte(f.Content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// sweepHooks removes every hook but the live generation's.
func (t *Tx) sweepHooks(live *Generation) {
	kept := t.hookOf(live)
	for _, tag := range t.ids(hookKind) {
		h := &hook{}
		if readRecord(t.paths.record(hookKind, tag), h) != nil {
			continue
		}
		site, files := t.recordedHook(h)
		for _, f := range files.Files() {
			_ = durable.Remove(filepath.Join(site, f.Name+unfinishedSuffix))
		}
		if kept == nil || kept.tag() != tag {
			t.removeHook(h)
		}
	}
	if kept == nil {
		_ = os.Remove(t.paths.program())
	}
}

// removeHook keeps the record if a file stays, so that the next sweep tries again.
func (t *Tx) removeHook(h *hook) {
	if removeHookFiles(t.recordedHook(h)) {
		_ = durable.Remove(t.paths.record(hookKind, h.tag()))
	}
}

func removeHookFiles(site string, files pyhook.Hook) (allGone bool) {
	for _, f := range slices.Backward(files.Files()) {
		if file := filepath.Join(site, f.Name); exists(file) && durable.Remove(file) != nil {
			return false
		}
	}
	_ = durable.RemoveAll(filepath.Join(site, files.Package(), "__pycache__"))
	_ = os.Remove(filepath.Join(site, files.Package()))
	return true
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}
