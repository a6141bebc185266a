package app

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// condaPackage is one record in conda-meta.
type condaPackage struct{ name, version, build, record string }

func (e *Environment) listCondaPackages() (all []condaPackage) {
	if e.Dir == "" {
		return nil
	}
	dir := filepath.Join(e.Dir, "conda-meta")
	for _, file := range fileNames(dir) {
		// The file is NAME-VERSION-BUILD.json, and only the name may hold hyphens.
		if parts := strings.Split(file, "-"); len(parts) >= 3 && strings.HasSuffix(file, ".json") {
			all = append(all, condaPackage{strings.Join(parts[:len(parts)-2], "-"), parts[len(parts)-2],
				strings.TrimSuffix(parts[len(parts)-1], ".json"), filepath.Join(dir, file)})
		}
	}
	return all
}

func (e *Environment) condaPackage(names []string) *condaPackage {
	packages := e.condaPackages()
	if i := slices.IndexFunc(packages, func(p condaPackage) bool { return slices.Contains(names, p.name) }); i >= 0 {
		return &packages[i]
	}
	return nil
}

// condaLoaders are the conda packages that hold a loader. condaPlumbing starts the names of those that need one
// and compute nothing by themselves: drivers, toolkits, headers and libraries.
var (
	condaLoaders  = []string{"ocl-icd", "khronos-opencl-icd-loader"}
	condaPlumbing = []string{"ocl-icd", "ocl_icd", "pocl", "intel-", "oclgrind", "cuda", "rocm", "beignet", "opencl-", "clhpp", "clvk", "lib"}
)

// linksLoader reports whether the package is a program or a module that depends on a loader.
func (p condaPackage) linksLoader() bool {
	if slices.ContainsFunc(condaPlumbing, func(start string) bool { return strings.HasPrefix(p.name, start) }) {
		return false
	}
	file, err := os.Open(p.record)
	if err != nil {
		return false
	}
	defer file.Close()
	// The keys are in order, so this stops before the list of files, which may be megabytes long.
	record := json.NewDecoder(file)
	for _, err = record.Token(); err == nil && record.More(); err = record.Decode(new(json.RawMessage)) {
		var depends []string
		if key, _ := record.Token(); key == "depends" && record.Decode(&depends) == nil {
			return slices.ContainsFunc(depends, func(spec string) bool {
				name, _, _ := strings.Cut(spec, " ")
				return slices.Contains(condaLoaders, name)
			})
		}
	}
	return false
}

// systemVersion returns the upstream version of a package that dpkg or pacman has installed, or "".
func systemVersion(name string) string {
	var version string
	if records := glob("/var/lib/pacman/local", name+"-[0-9]*"); len(records) > 0 {
		version = strings.TrimPrefix(filepath.Base(records[0]), name+"-")
	} else {
		_, record, _ := bytes.Cut(dpkgStatus(), []byte("Package: "+name+"\nStatus: install ok installed\n"))
		_, record, _ = bytes.Cut(record, []byte("\nVersion: "))
		line, _, _ := bytes.Cut(record, []byte("\n"))
		version = string(line)
	}
	version = version[strings.Index(version, ":")+1:]
	return version[:strings.IndexAny(version+"-", "-+~")]
}

var dpkgStatus = sync.OnceValue(func() []byte {
	status, _ := os.ReadFile("/var/lib/dpkg/status")
	return status
})
