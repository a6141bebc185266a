package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/testdata/rig"
)

var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"exits": exits, "json": jsonHas, "needs": needs, "driver": realDriver, "fake": fakeDriver, "card": card,
	"serve": serve, "snapshot": snapshot, "expand": expand, "capture": capture, "conda": conda, "documented": documented,
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func jsonHas(ts *testscript.TestScript, negated bool, args []string) {
	file := "stdout"
	if len(args) == 3 {
		file, args = args[0], args[1:]
	}
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &document))
	values := valuesAt(document, strings.Split(args[0], "."))
	if slices.ContainsFunc(values, regexp.MustCompile("(?s)^(?:"+args[1]+")$").MatchString) == negated {
		ts.Fatalf("%s is %q", args[0], values)
	}
}

// valuesAt follows a path into JSON. A step into a list is an index, * for any item, # for the length,
// or key=value for the items that have it.
func valuesAt(node any, path []string) (values []string) {
	if len(path) == 0 {
		if text, isText := node.(string); isText {
			return []string{text}
		}
		encoded, _ := json.Marshal(node)
		return []string{string(encoded)}
	}
	switch node := node.(type) {
	case map[string]any:
		if child, present := node[path[0]]; present {
			return valuesAt(child, path[1:])
		}
	case []any:
		if path[0] == "#" {
			return []string{strconv.Itoa(len(node))}
		}
		key, want, _ := strings.Cut(path[0], "=")
		for i, item := range node {
			if path[0] == "*" || path[0] == strconv.Itoa(i) || slices.Contains(valuesAt(item, []string{key}), want) {
				values = append(values, valuesAt(item, path[1:])...)
			}
		}
	}
	return values
}

func needs(ts *testscript.TestScript, _ bool, args []string) {
	t := testOf(ts)
	for _, need := range args {
		switch {
		case need == "loader":
			rig.Loader(t)
		case need == "root":
			if os.Geteuid() != 0 {
				rig.Skip(t, "root, to become another user")
			}
		case need == "pocl-alone":
			rig.RealDriver(t, "pocl")
			rig.RealDriver(t, "rusticl")
			if strings.Count(rig.Run(t, "clinfo", "-l"), "Device #") != 1 {
				rig.Skip(t, "a system whose only OpenCL device is PoCL's")
			}
		case need == "devices-cgroup":
			if !probe.MayOpen("/sys/fs/cgroup/devices/cgroup.procs") {
				rig.SkipEvenInCI(t, "root, and control groups of version 1")
			}
		case need == "shared":
			ts.Setenv("SHARED", rig.Shared(t))
		case filepath.IsAbs(need):
			rig.File(t, need)
		default:
			rig.Tool(t, need)
		}
	}
}

func register(ts *testscript.TestScript, name, library string) {
	rig.Write(testOf(ts), filepath.Join(ts.Getenv("WORK"), "vendors", name+".icd"), library+"\n")
}

func realDriver(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		register(ts, name, rig.RealDriver(testOf(ts), name))
	}
}

func fakeDriver(ts *testscript.TestScript, _ bool, args []string) {
	if strings.Contains(args[0], "/") {
		rig.FakeDriver(testOf(ts), ts.MkAbs(args[0]), args[1:]...)
		return
	}
	register(ts, args[0], rig.FakeDriver(testOf(ts), filepath.Join(ts.Getenv("WORK"), "drivers", "lib"+args[0]+".so"), args[1:]...))
}

func card(ts *testscript.TestScript, _ bool, args []string) {
	t, dir := testOf(ts), filepath.Join(ts.MkAbs(args[0]), "sys/bus/pci/devices", args[1])
	vendor, device, _ := strings.Cut(args[2], ":")
	for name, content := range map[string]string{"class": "030000", "vendor": vendor, "device": device} {
		rig.Write(t, filepath.Join(dir, name), "0x"+content+"\n")
	}
	if len(args) > 3 {
		ts.Check(os.Symlink("../../drivers/"+args[3], filepath.Join(dir, "driver")))
	}
	if len(args) > 4 {
		rig.Write(t, filepath.Join(dir, "drm", args[4], "dev"), "226:128\n")
		ts.Check(os.Chmod(rig.Write(t, filepath.Join(ts.MkAbs(args[0]), "dev/dri", args[4]), ""), 0o666))
	}
}

func serve(ts *testscript.TestScript, _ bool, args []string) {
	files := http.FileServer(http.Dir(ts.MkAbs(args[0])))
	log, err := os.OpenFile(filepath.Join(ts.Getenv("WORK"), "requests.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	ts.Check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(log, r.Method, r.URL.Path)
		files.ServeHTTP(w, r)
	}))
	ts.Defer(func() {
		server.Close()
		_ = log.Close()
	})
	ts.Setenv("SERVER", server.URL)
}

func snapshot(ts *testscript.TestScript, _ bool, args []string) {
	var listing strings.Builder
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		target, _ := os.Readlink(path)
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		fmt.Fprintf(&listing, "%s %s %s %x\n", path, info.Mode(), target, sha256.Sum256(content))
		return err
	}))
	rig.Write(testOf(ts), ts.MkAbs(args[1]), listing.String())
}

func expand(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args {
		rig.Write(testOf(ts), ts.MkAbs(file), os.Expand(ts.ReadFile(file), ts.Getenv))
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout has no %s", args[1])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

// conda runs micromamba outside the script's home, so that its package cache serves every run.
func conda(ts *testscript.TestScript, _ bool, args []string) {
	fmt.Fprint(ts.Stdout(), rig.Run(testOf(ts), "micromamba", args...))
}

func documented(ts *testscript.TestScript, _ bool, args []string) {
	t := testOf(ts)
	for _, name := range args[1:] {
		path := rig.Write(t, ts.MkAbs(name), rig.CodeBlock(t, args[0], name))
		if program, isGo := strings.CutSuffix(path, ".go"); isGo {
			rig.Run(t, "go", "build", "-o", program, path)
		}
	}
}
