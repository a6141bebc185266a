//go:build linux

package installer

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/clresolve/clresolve/internal/prefix/conda"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// condaRecord is a package's entry in its own index.json and in its channel's repodata.json.
type condaRecord struct {
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Build       string   `json:"build"`
	BuildNumber int      `json:"build_number"`
	Depends     []string `json:"depends"`
	Subdir      string   `json:"subdir"`
	SHA256      string   `json:"sha256,omitempty"`
	Size        int      `json:"size,omitempty"`
}

func nativeSubdir() string {
	return strings.TrimPrefix(conda.Linker(runtime.GOOS, runtime.GOARCH), "ld_impl_")
}

// packConda returns a conda package for this platform. Its file etc/NAME.txt gets the environment's path.
func (w *world) packConda(name, version string, content files) (condaRecord, string) {
	const placeholder = "/opt/anaconda1anaconda2anaconda3"
	content["etc/"+name+".txt"] = placeholder + "\n"
	var paths []string
	for file, text := range content {
		entry := fmt.Sprintf(`"_path": %q, "path_type": "hardlink", "sha256": "%x", "size_in_bytes": %d`, file, sha256.Sum256([]byte(text)), len(text))
		if strings.Contains(text, placeholder) {
			entry += `, "file_mode": "text", "prefix_placeholder": "` + placeholder + `"`
		}
		paths = append(paths, "{"+entry+"}")
	}
	record := condaRecord{Name: name, Version: version, Build: "0", Depends: []string{}, Subdir: nativeSubdir()}
	index, _ := json.Marshal(record)
	content["info/paths.json"] = `{"paths_version": 1, "paths": [` + strings.Join(paths, ",") + "]}"
	content["info/index.json"] = string(index)
	packed := rig.Run(w, "bzip2", "-c", rig.Write(w, filepath.Join(w.root, "package.tar"), content.tar()))
	record.SHA256, record.Size = fmt.Sprintf("%x", sha256.Sum256([]byte(packed))), len(packed)
	return record, packed
}

// publishConda publishes a driver as one conda package.
func (w *world) publishConda(content files) {
	_, packed := w.packConda("soft", "1.0", content)
	w.manifest("soft 1.0.0", provides, "artifacts: [{id: conda, conda: [{"+w.file("soft-1.0-0.tar.bz2", packed)+"}]}]")
}

// withEachCondaTool runs a test with each real tool as the only one in sight, and with a home of its own.
func withEachCondaTool(t *testing.T, names []string, test func(w *world)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			tool := rig.Tool(t, name)
			w := newWorld(t)
			w.realMachine()
			for _, variable := range []string{"CONDA_EXE", "CONDA_PKGS_DIRS", "CONDARC", "MAMBARC", "XDG_CONFIG_HOME"} {
				t.Setenv(variable, "")
				noError(t, os.Unsetenv(variable))
			}
			t.Setenv("HOME", t.TempDir())
			t.Setenv("MAMBA_ROOT_PREFIX", t.TempDir())
			t.Setenv("MAMBA_EXE", tool)
			t.Setenv("PATH", "/usr/bin:/bin")
			test(w)
		})
	}
}

func TestCondaDriverIsInstalledInPlace(t *testing.T) {
	withEachCondaTool(t, []string{"micromamba", "conda", "_conda"}, func(w *world) {
		w.publishConda(w.driverFiles())
		w.publish("alpha 1.0.0", softPlugin)

		// Killed with the folder filled and not yet recorded, the next run starts it again.
		killed := w.calling("install", "alpha", "soft")
		killed.DieAt = 4
		if step, _ := killed.command().Output(); string(step) != "unpacked" {
			w.Fatalf("got %s", step)
		}
		w.must("install", "alpha", "soft")
		inPlace := func() {
			w.Helper()
			dir := w.pkg("soft").Path
			if got := read(w.T, dir, "etc", "soft.txt"); got != dir+"\n" {
				w.Fatalf("the file in %s holds %q", dir, got)
			}
			w.must("verify")
		}
		inPlace()
		noError(w.T, os.RemoveAll(filepath.Join(w.pkg("soft").Path, "etc")))
		w.must("repair")
		inPlace()
		if folders, _ := os.ReadDir(filepath.Join(w.Prefix, "packages")); len(folders) != 2 {
			w.Errorf("the prefix holds %v", folders)
		}
		if written := snapshot(w.T, os.Getenv("HOME")); strings.Contains(written, "conda") || strings.Contains(written, "mamba") {
			w.Errorf("the home folder holds\n%s", written)
		}

		noError(w.T, os.Rename(w.Prefix, w.Prefix+" moved"))
		w.Prefix += " moved"
		w.refuses(manifest.CodeFileModified, "works only there", "verify")
		w.must("install")
		inPlace()
	})
}

func TestFullDiskUnderCondaIsNotThePackagesFault(t *testing.T) {
	withEachCondaTool(t, []string{"micromamba", "conda"}, func(w *world) {
		content := w.driverFiles()
		content["share/large"] = strings.Repeat("0", 2<<20)
		w.publishConda(content)
		disk := filepath.Dir(w.Prefix)
		noError(w.T, os.MkdirAll(disk, 0o755))
		if exec.Command("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk).Run() != nil {
			rig.Skip(w, "the right to mount a tmpfs")
		}
		defer rig.Run(w, "umount", disk)
		w.refuses(manifest.CodePrefixUnavailable, "the disk is full", "install", "soft")
	})
}

// channelServer stands in for a mirror of conda-forge that the user's .condarc names.
type channelServer struct {
	*world
	dir      string
	packages map[string]condaRecord

	mutex    sync.Mutex
	requests []string
}

func (w *world) serveChannels() *channelServer {
	c := &channelServer{world: w, dir: w.TempDir(), packages: map[string]condaRecord{}}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		c.mutex.Lock()
		c.requests = append(c.requests, r.URL.Path)
		c.mutex.Unlock()
		r.Header.Del("If-Modified-Since") // Two changes may come within a second.
		http.FileServer(http.Dir(c.dir)).ServeHTTP(out, r)
	}))
	w.Cleanup(server.Close)
	rig.Write(w, filepath.Join(os.Getenv("HOME"), ".condarc"), fmt.Sprintf(
		"channel_alias: %s\nchannels: [other]\ncreate_default_packages: [unwanted]\npkgs_dirs: [%s]\nlocal_repodata_ttl: 0\n", server.URL, w.TempDir()))
	rig.Write(w, filepath.Join(c.dir, "conda-forge", "noarch", "repodata.json"), `{"packages": {}}`)
	return c
}

func (c *channelServer) add(name, version string, content files) {
	record, packed := c.packConda(name, version, content)
	file, folder := name+"-"+version+"-0.tar.bz2", filepath.Join(c.dir, "conda-forge", nativeSubdir())
	c.packages[file] = record
	repodata, _ := json.Marshal(c.packages)
	rig.Write(c, filepath.Join(folder, file), packed)
	rig.Write(c, filepath.Join(folder, "repodata.json"), fmt.Sprintf(`{"info": {"subdir": %q}, "packages": %s}`, nativeSubdir(), repodata))
}

func (c *channelServer) addPoCL(version string, settings ...string) {
	soft := c.driverFiles(settings...)
	loader, file := conda.Loader(runtime.GOOS)
	c.add(loader, "2.3", files{file: read(c.T, rig.Loader(c))})
	c.add("pocl-cpu", version, files{"lib/libpocl.so.2": soft["lib/libsoft.so"], "lib/libpocl.so.2.conf": soft["lib/libsoft.so.conf"]})
}

// asked returns the paths requested since the last call.
func (c *channelServer) asked() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	paths := strings.Join(c.requests, "\n")
	c.requests = nil
	return paths
}

func TestRuntimeComesFromCondaForgeWithNoIndex(t *testing.T) {
	withEachCondaTool(t, []string{"micromamba", "mamba", "conda", "_conda"}, func(w *world) {
		channel, linker := w.serveChannels(), conda.Linker(runtime.GOOS, runtime.GOARCH)
		channel.add(linker, "2.40", files{})
		channel.addPoCL("7.1")
		alpha := w.publish("alpha 1.0.0", "opencl: {double: true, deny: [{platform: rusticl}]}")
		w.Indexes = nil

		_, err := w.installWithRuntime(alpha)
		noError(w.T, err)
		w.has("alpha 1.0.0, conda-forge-pocl 7.1.0")
		if dir := w.pkg(conda.PoCLName).Path; read(w.T, dir, "etc", linker+".txt") != dir+"\n" {
			w.Errorf("the linker was not installed in %s", dir)
		}
		if asked := channel.asked(); strings.Contains(asked, "/other/") {
			w.Errorf("another channel was asked:\n%s", asked)
		}
		if result, err := w.installWithRuntime(alpha); err != nil || result.Changed || channel.asked() != "" {
			w.Errorf("a repeat did something: %v", err)
		}

		// The linker is in the tool's cache by now, and conda then leaves its digest out of the plan.
		channel.addPoCL("7.2", "driver=7.2")
		w.must("upgrade")
		w.has("alpha 1.0.0, conda-forge-pocl 7.2.0")
		w.must("remove", "alpha")
		w.has("")
	})
}

func TestCondaForgeIsAskedOnlyWhenItHelps(t *testing.T) {
	withEachCondaTool(t, []string{"micromamba"}, func(w *world) {
		channel := w.serveChannels()
		channel.add(conda.Linker(runtime.GOOS, runtime.GOARCH), "2.40", files{})
		w.publish("needs-gpu 1.0.0", "opencl: {device: [gpu]}")
		w.publish("alpha 1.0.0", "opencl: {double: true}")
		w.manifest("either 1.0.0", "opencl: {}", "artifacts: [{id: cl, "+w.file("cl.txt", "cl")+"}, {id: plain, opencl: none, "+w.file("plain.txt", "plain")+"}]")
		if _, err := w.installWithRuntime("needs-gpu"); err == nil || channel.asked() != "" {
			w.Errorf("a CPU driver was sought for a plugin that needs a GPU: %v", err)
		}

		// A channel without PoCL costs only the runtime.
		result, err := w.installWithRuntime("either")
		if told := summaries(result.Findings); err != nil || !strings.Contains(told, "download-failed: --with-runtime could not") || !strings.Contains(told, "pocl-cpu") {
			w.Errorf("got %v and\n%s", err, told)
		}
		w.has("either 1.0.0")

		channel.addPoCL("7.1", "result=stale")
		w.refuses(manifest.CodeSelftestFailed, conda.PoCLName, "install", conda.PoCLName)
		channel.addPoCL("7.2")
		w.must("install", conda.PoCLName)
		w.has("conda-forge-pocl 7.2.0, either 1.0.0")
		noError(w.T, os.RemoveAll(filepath.Join(w.pkg(conda.PoCLName).Path, "etc")))
		w.must("repair")
		w.must("verify")
	})
}

func TestSoftwareIsInstalledByTheEnvironmentsOwnConda(t *testing.T) {
	withEachCondaTool(t, []string{"micromamba", "mamba", "conda"}, func(w *world) {
		w.realMachine(rig.FakeDriver(w, filepath.Join(w.root, "libcard.so"), "platform=Card", "type=gpu"))
		channel := w.serveChannels()
		rig.Write(w, filepath.Join(channel.dir, "other", "noarch", "repodata.json"), `{"packages": {}}`)
		channel.add("unwanted", "1.0", files{})
		channel.add("adder", "1.0", files{"bin/adder": "#!/bin/sh\necho sum: 3\n"})
		w.App = filepath.Join(w.root, "env")
		rig.Run(w, os.Getenv("MAMBA_EXE"), "create", "-qy", "-p", w.App, "-c", "conda-forge", "unwanted")
		w.Setenv("MAMBA_EXE", "") // Only the environment's history tells.
		w.manifest("adder 1.0.0", "software: {programs: adder, conda: adder, proof: {command: [adder], expect: 'sum: 3'}}")

		result := w.must("install", "adder")
		if s := result.Software[0]; !result.Changed || s.Version != "1.0" || s.Proved == nil || !*s.Proved {
			w.Errorf("got %+v", s)
		}
		w.refuses(manifest.CodePackageManager, "adder", "install", "adder@2")
	})
}

func TestRuntimeWithNoPluginAsksForAnyDevice(t *testing.T) {
	w := newWorld(t)
	w.realMachine()
	w.publishFiles("soft 1.0.0", w.driverFiles(), provides)
	w.publish("plain 1.0.0")
	w.must("install", "plain")
	_, err := w.installWithRuntime()
	noError(t, err)
	w.must("remove", "plain")
	w.has("soft 1.0.0")
}
