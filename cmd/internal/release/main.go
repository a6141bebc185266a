// Command release builds clresolve's release archives, its wheels and their checksums. Run it at the top of a checkout:
//
//	go run ./cmd/internal/release -version 0.1.0
//
// The same source and the same version of Go give the same bytes. See docs/contributing/releasing.md.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// maxBinarySize is the size that a binary must stay under, since bundles carry it.
const maxBinarySize = 15_000_000

var allTargets = []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64", "windows/arm64"}

// release is one run of the tool.
type release struct {
	version   string
	source    string
	output    string
	targets   []string
	sizeLimit int
}

func main() {
	r := release{source: ".", sizeLimit: maxBinarySize}
	flag.StringVar(&r.version, "version", "", "the release's `number`, such as 0.1.0")
	flag.StringVar(&r.output, "o", "dist", "the `folder` for the archives and wheels")
	targets := flag.String("targets", strings.Join(allTargets, ","), "a `list` of os/arch")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	r.targets = strings.Split(*targets, ",")
	if err := r.run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r release) check() error {
	if _, err := semver.StrictNewVersion(r.version); err != nil {
		return fmt.Errorf("-version must be a number such as 0.1.0, not %q", r.version)
	}
	if _, err := pythonVersion(r.version); err != nil {
		return err
	}
	for _, target := range r.targets {
		if !slices.Contains(allTargets, target) {
			return fmt.Errorf("%q is not one of the targets %s", target, strings.Join(allTargets, ", "))
		}
	}
	if _, err := os.Stat(filepath.Join(r.source, mainPackage)); err != nil {
		return errors.New("run this at the top of a clresolve checkout")
	}
	return nil
}

// run writes nothing until every target is built, so a failure leaves no partial release.
func (r release) run(log io.Writer) error {
	if err := r.check(); err != nil {
		return err
	}
	manual, err := r.manual()
	if err != nil {
		return err
	}
	var results []file
	var sums []byte
	for _, target := range slices.Compact(slices.Sorted(slices.Values(r.targets))) {
		system, arch, _ := strings.Cut(target, "/")
		binary, err := r.compile(system, arch)
		if err != nil {
			return err
		}
		if len(binary.data) >= r.sizeLimit {
			return fmt.Errorf("the binary for %s has %d bytes, and must stay under %d", target, len(binary.data), r.sizeLimit)
		}
		licenses, err := r.licenses(system, arch)
		if err != nil {
			return err
		}
		folder := strings.Join([]string{"clresolve", r.version, system, arch}, "-")
		archive, err := pack(folder, system, slices.Concat([]file{binary}, manual, licenses))
		if err != nil {
			return err
		}
		wheel, err := r.wheel(target, binary, licenses)
		if err != nil {
			return err
		}
		for _, f := range []file{archive, wheel} {
			fmt.Fprintf(log, "%-56s %8d bytes, binary %d\n", f.name, len(f.data), len(binary.data))
			results, sums = append(results, f), fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(f.data), f.name)
		}
	}
	if err := os.MkdirAll(r.output, 0o755); err != nil {
		return err
	}
	for _, f := range append(results, file{name: "SHA256SUMS", data: sums}) {
		if err := os.WriteFile(filepath.Join(r.output, f.name), f.data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
