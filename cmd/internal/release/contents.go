package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra/doc"

	"github.com/clresolve/clresolve/cmd/internal/cli"
)

const (
	mainPackage     = "./cmd/clresolve"
	versionVariable = "github.com/clresolve/clresolve/cmd/internal/cli.Version"
)

// notInlined are the packages that are compiled without inlining, which saves over a megabyte. They wait on drivers,
// disks and servers, or do their heavy work in assembly. JSON, the resolver and decompression stay inlined.
var notInlined = []string{
	"./cmd/...", "./installer/...", "./internal/...", "./platforms/...", "./manifest/...",
	"archive/...", "context", "crypto/...", "debug/...", "encoding/asn1", "encoding/csv", "encoding/xml", "flag", "fmt", "io/...", "log/...",
	"math/big", "mime/...", "net/...", "os/...", "path/...", "reflect", "regexp/...", "syscall", "internal/poll", "internal/syscall/...", "text/...", "time", "vendor/...",
	"aead.dev/...", "github.com/ebitengine/...", "github.com/goccy/...", "github.com/gofrs/...", "github.com/hashicorp/...", "github.com/spf13/...", "golang.org/x/...",
}

// goCommand runs go for a target, with each setting fixed that would otherwise let the user's own change the binary.
func (r release) goCommand(system, arch string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = r.source
	cmd.Env = append(cmd.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0", "GOFLAGS=-mod=readonly",
		"GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=", "GOFIPS140=off", "GOWORK=off")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s for %s/%s: %w\n%s", args[0], system, arch, err, &stderr)
	}
	return string(output), nil
}

func (r release) compile(system, arch string) (file, error) {
	binary := file{name: "clresolve", executable: true}
	if system == "windows" {
		binary.name += ".exe"
	}
	scratch, err := os.MkdirTemp("", "clresolve-release-")
	if err != nil {
		return binary, err
	}
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, binary.name)
	args := []string{"build", "-trimpath", "-buildvcs=false", "-tags=nethttpomithttp2", "-ldflags=-s -w -buildid= -funcalign=8 -X " + versionVariable + "=" + r.version}
	// The name of a generic function's copy otherwise spells out every field of its types.
	const shortNames = "-d=maxshapelen=40"
	args = append(args, "-gcflags=all="+shortNames)
	for _, pattern := range notInlined {
		args = append(args, "-gcflags="+pattern+"=-l "+shortNames)
	}
	if _, err := r.goCommand(system, arch, append(args, "-o", built, mainPackage)...); err != nil {
		return binary, err
	}
	if binary.data, err = os.ReadFile(built); err == nil && system == "linux" {
		err = dropDebugEntry(binary.data)
	}
	return binary, err
}

// licenses returns the terms of the modules in a target's binary, most of which must travel with it.
func (r release) licenses(system, arch string) (files []file, _ error) {
	const format = `{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{"\n"}}{{end}}{{end}}`
	listing, err := r.goCommand(system, arch, "list", "-deps", "-buildvcs=false", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listing))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		found, err := collect(dir, path.Join("licenses", module), "LICEN[CS]E*", "UNLICENSE*", "COPYING*", "NOTICE*")
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// manual returns what is the same for every target: the README, its examples, the docs, man pages and completions.
func (r release) manual() ([]file, error) {
	files, err := collect(r.source, "", "README.md", "LICENSE*", "docs/*.md", "docs/*.png", "docs/*/*.md",
		"testdata/examples/hello/*.yaml", "testdata/examples/hello/*/hello", "testdata/examples/sum/*")
	if err != nil {
		return nil, err
	}
	root := cli.Command()
	for name, generate := range map[string]func(io.Writer) error{
		"clresolve.bash": func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"clresolve.fish": func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"clresolve.ps1":  root.GenPowerShellCompletionWithDesc,
		"_clresolve":     root.GenZshCompletion,
	} {
		var script bytes.Buffer
		if err := generate(&script); err != nil {
			return nil, err
		}
		files = append(files, file{name: "completions/" + name, data: script.Bytes()})
	}

	scratch, err := os.MkdirTemp("", "clresolve-man-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	header := &doc.GenManHeader{Section: "1", Date: &fixedTime, Source: "clresolve " + r.version, Manual: "clresolve manual"}
	if err := doc.GenManTree(root, header, scratch); err != nil {
		return nil, err
	}
	pages, err := collect(scratch, "man/man1", "*.1")
	return append(files, pages...), err
}

func (r release) read(name string) ([]byte, error) { return fs.ReadFile(os.DirFS(r.source), name) }

// collect reads the files of dir that match the patterns, and names them as if dir were the folder into.
func collect(dir, into string, patterns ...string) (files []file, _ error) {
	tree := os.DirFS(dir)
	for _, pattern := range patterns {
		names, err := fs.Glob(tree, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := fs.ReadFile(tree, name)
			if err != nil {
				return nil, err
			}
			files = append(files, file{name: path.Join(into, name), data: data})
		}
	}
	return files, nil
}
