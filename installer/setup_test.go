package installer

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/testdata/rig"
)

const childVariable = "CLRESOLVE_TEST_INSTALLER"

func TestMain(m *testing.M) {
	probe.Hook()
	if encoded := os.Getenv(childVariable); encoded != "" {
		os.Exit(runChild(encoded))
	}
	// Probes are kept in the user's cache, which tests must leave alone.
	cache, err := os.MkdirTemp("", "clresolve-test-")
	if err != nil || os.Setenv("XDG_CACHE_HOME", cache) != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(cache)
	os.Exit(code)
}

// call is one call on a prefix, in a form that can be sent to another process.
type call struct {
	Verb               string
	Args               []string
	Prefix, Cache, App string
	Indexes            []string
	Machine            *platforms.Machine
	// DieAt is the step, counted from 1, at which the process kills itself.
	DieAt int
	// Announce has the process print a line when it has the lock.
	Announce bool
}

func (c call) run(onStep func(string)) (*Result, error) {
	p, err := Open(c.Prefix)
	if err != nil {
		return nil, err
	}
	p.onStep = onStep
	ctx := context.Background()
	options := Options{Settings: Settings{App: c.App, Indexes: c.Indexes}, Machine: c.Machine, Fetch: fetch.Options{CacheDir: c.Cache}}
	switch c.Verb {
	case "upgrade":
		return p.Upgrade(ctx, c.Args, options)
	case "remove":
		return p.Remove(ctx, c.Args, options)
	case "rollback":
		return p.Rollback(ctx, options)
	case "gc":
		return p.GC(ctx, options)
	case "verify", "repair":
		return p.Verify(ctx, c.Verb == "repair", options)
	case "use":
		return p.Use(ctx, c.Args[0], options)
	case "check":
		return p.Check(ctx, Question{Plugins: c.Args, Installed: true}, options)
	case "lock":
		return p.Install(ctx, nil, c.Args[0], options)
	}
	return p.Install(ctx, c.Args, "", options)
}

func runChild(encoded string) int {
	var c call
	err := json.Unmarshal([]byte(encoded), &c)
	if err == nil {
		_, err = c.run(func(step string) {
			if c.Announce && step == "locked" {
				fmt.Println()
			}
			if c.DieAt--; c.DieAt == 0 {
				fmt.Print(step)
				self, _ := os.FindProcess(os.Getpid())
				_ = self.Kill()
				select {}
			}
		})
	}
	if err != nil {
		fmt.Println(codeOf(err), err)
		return 2
	}
	return 0
}

// world is a prefix, an index and a cache, and a machine with no device.
type world struct {
	*testing.T
	call
	root, index string
}

func newWorld(t *testing.T) *world { return worldIn(t, t.TempDir()) }

func worldIn(t *testing.T, root string) *world {
	t.Cleanup(func() { _ = durable.RemoveAll(root) })
	w := &world{T: t, root: root, index: filepath.Join(root, "index")}
	w.call = call{
		Prefix: filepath.Join(root, "the préfix's place", "prefix"), Cache: filepath.Join(root, "cache"),
		Indexes: []string{w.index}, Machine: machineWith(),
	}
	return w
}

func machineWith(types ...manifest.DeviceType) *platforms.Machine {
	m := &platforms.Machine{Schema: 1, Source: platforms.SourceModel, OS: runtime.GOOS, Arch: runtime.GOARCH}
	m.Loader.Outcome.State, m.Loader.API = platforms.StateOK, manifest.APIVersion{Major: 3}
	for _, kind := range types {
		m.Devices = append(m.Devices, platforms.Device{
			ID: "some-" + string(kind), Name: "Some " + string(kind), Platform: "Some", Types: []manifest.DeviceType{kind},
			Version: manifest.APIVersion{Major: 3}, Double: new(true), Extensions: []string{"cl_khr_fp64"}, Visible: true,
		})
	}
	return m
}

// files maps names to contents. A content that starts with "-> " is a link, and names in bin are executable.
type files map[string]string

func (f files) tar() string {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(f[name]))}
		if target, isLink := strings.CutPrefix(f[name], "-> "); isLink {
			header.Typeflag, header.Linkname, header.Size = tar.TypeSymlink, target, 0
		} else if strings.HasPrefix(name, "bin/") {
			header.Mode = 0o755
		}
		_ = archive.WriteHeader(header)
		_, _ = archive.Write([]byte(f[name])[:header.Size])
	}
	_ = archive.Close()
	return packed.String()
}

func (f files) tarGz() string {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = zipper.Write([]byte(f.tar()))
	_ = zipper.Close()
	return packed.String()
}

// file stores a download beside the manifests and returns the keys that describe it.
func (w *world) file(name, content string) string {
	rig.Write(w, filepath.Join(w.index, "dist", name), content)
	return fmt.Sprintf("url: 'dist/%s', sha256: '%x'", name, sha256.Sum256([]byte(content)))
}

// manifest writes a manifest for "name version" into the index, and returns its path.
func (w *world) manifest(release string, lines ...string) string {
	name, version, _ := strings.Cut(release, " ")
	text := fmt.Sprintf("schema: 1\nname: %s\nversion: %s\n%s\n", name, version, strings.Join(lines, "\n"))
	return rig.Write(w, filepath.Join(w.index, name+"-"+version+".yaml"), text)
}

// publish adds a release whose files say what it is.
func (w *world) publish(release string, lines ...string) string {
	return w.publishFiles(release, files{"bin/tool": release, "site/module.py": "# " + release, "share/data": release}, lines...)
}

func (w *world) publishFiles(release string, content files, lines ...string) string {
	keys := w.file(strings.ReplaceAll(release, " ", "-")+".tar.gz", content.tarGz())
	if _, ok := content["site/module.py"]; ok {
		keys += ", paths: {bin: [bin], python: [site]}"
	}
	return w.manifest(release, append(lines, "artifacts: [{id: main, "+keys+"}]")...)
}

func (w *world) calling(verb string, args ...string) call {
	c := w.call
	c.Verb, c.Args = verb, args
	return c
}

func (w *world) try(verb string, args ...string) (*Result, error) {
	return w.calling(verb, args...).run(func(string) {})
}

func (w *world) must(verb string, args ...string) *Result {
	w.Helper()
	result, err := w.try(verb, args...)
	if err != nil {
		w.Fatalf("%s %q: %v", verb, args, err)
	}
	return result
}

// refuses checks that a call fails with a code and some words, and leaves the prefix as it was.
func (w *world) refuses(code manifest.Code, words, verb string, args ...string) {
	w.Helper()
	before := snapshot(w.T, filepath.Dir(w.Prefix))
	_, err := w.try(verb, args...)
	if err == nil || code != "" && codeOf(err) != code || !strings.Contains(err.Error(), words) {
		w.Fatalf("%s %q: got %s %v, want %s %q", verb, args, codeOf(err), err, code, words)
	}
	w.unchanged(before, filepath.Dir(w.Prefix))
}

func (w *world) unchanged(before, dir string) {
	w.Helper()
	if after := snapshot(w.T, dir); after != before {
		w.Fatalf("%s changed.\n--- before\n%s--- after\n%s", dir, before, after)
	}
}

func (w *world) open() *Prefix {
	p, err := Open(w.Prefix)
	noError(w.T, err)
	return p
}

func (w *world) state() *State {
	w.Helper()
	state, err := w.open().State()
	noError(w.T, err)
	return state
}

func (w *world) pkg(name string) Package {
	w.Helper()
	for _, pkg := range w.state().Packages {
		if pkg.Manifest.Name == name {
			return pkg
		}
	}
	w.Fatalf("%s is not installed", name)
	return Package{}
}

func (w *world) has(want string) {
	w.Helper()
	if got := names(w.state().Packages); got != want {
		w.Fatalf("the prefix has %q, want %q", got, want)
	}
}

func names(packages []Package) string {
	releases := mapped(packages, func(pkg Package) string { return pkg.Manifest.Name + " " + versionOf(pkg.Manifest) })
	slices.Sort(releases)
	return strings.Join(releases, ", ")
}

func summaries(findings []manifest.Finding) string {
	return strings.Join(mapped(findings, func(f manifest.Finding) string { return string(f.Code) + ": " + f.Summary }), "\n")
}

func codeOf(err error) manifest.Code {
	if known, ok := errors.AsType[*manifest.Error](err); ok {
		return known.Code()
	}
	return ""
}

// snapshot lists every name under dir with its mode and content. It is empty if there is no dir.
func snapshot(t *testing.T, dir string) string {
	t.Helper()
	var list strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && !strings.HasPrefix(entry.Name(), "launch-") { // A launch leaves its record for gc.
			content, _ := os.ReadFile(path)
			fmt.Fprintf(&list, "%s %s %.6x\n", path[len(dir):], info.Mode(), sha256.Sum256(content))
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		noError(t, err)
	}
	return list.String()
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elements...))
	noError(t, err)
	return string(content)
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
