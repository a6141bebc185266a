package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/launch/pyhook"
)

// platformTags gives each target's wheel tag. The Linux program needs glibc, of any version, so there is no
// musllinux tag. The macOS version is the oldest that this Go supports.
var platformTags = map[string]string{
	"darwin/amd64":  "macosx_12_0_x86_64",
	"darwin/arm64":  "macosx_12_0_arm64",
	"linux/amd64":   "manylinux_2_17_x86_64",
	"linux/arm64":   "manylinux_2_17_aarch64",
	"windows/amd64": "win_amd64",
	"windows/arm64": "win_arm64",
}

const wheelMetadata = `Metadata-Version: 2.1
Name: clresolve
Version: %s
Summary: Check OpenCL needs against this machine's drivers, and install what will run
Requires-Python: >=3.9
Classifier: Framework :: napari
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

%s`

var semVerParts = regexp.MustCompile(`^(\d+\.\d+\.\d+)(?:-(alpha|beta|rc|dev)(?:\.?(\d+))?)?(\+[0-9a-z.]+)?$`)

// pythonVersion spells a release's number as PEP 440 does.
func pythonVersion(version string) (string, error) {
	parts := semVerParts.FindStringSubmatch(version)
	if parts == nil {
		return "", fmt.Errorf("%q has no form that pip takes: a pre-release must be alpha.N, beta.N, rc.N or dev.N", version)
	}
	stage := map[string]string{"alpha": "a", "beta": "b", "rc": "rc", "dev": ".dev"}[parts[2]]
	if stage != "" {
		stage += cmp.Or(parts[3], "0")
	}
	return parts[1] + stage + parts[4], nil
}

// wheel returns a target's wheel: the program for the scripts folder, the Python package and the start-up hook.
func (r release) wheel(target string, binary file, licenses []file) (file, error) {
	version, err := pythonVersion(r.version)
	if err != nil {
		return file{}, err
	}
	stem, tag := "clresolve-"+version, "py3-none-"+platformTags[target]
	info := stem + ".dist-info"
	files, err := collect(filepath.Join(r.source, "python", "src"), "", "*.py", "clresolve/*.py", "clresolve/py.typed", "clresolve/napari/*.py", "clresolve/napari/*.yaml")
	if err != nil {
		return file{}, err
	}
	var hook pyhook.Hook
	if arch, isWindows := strings.CutPrefix(target, "windows/"); isWindows {
		filter, err := r.read("internal/native/lib/clresolve-" + arch + ".dll")
		if err != nil {
			return file{}, err
		}
		hook.Filter = string(filter)
	}
	for _, f := range hook.Files() {
		files = append(files, file{name: f.Name, data: []byte(f.Content)})
	}
	binary.name = path.Join(stem+".data", "scripts", binary.name)
	files = append(files, binary)

	for _, f := range licenses {
		files = append(files, file{name: path.Join(info, f.name), data: f.data})
	}
	entryPoints, err := r.read("python/entry_points.txt")
	if err != nil {
		return file{}, err
	}
	manual, err := r.read("docs/reference/python.md")
	if err != nil {
		return file{}, err
	}
	files = append(files,
		file{name: info + "/entry_points.txt", data: entryPoints},
		file{name: info + "/METADATA", data: fmt.Appendf(nil, wheelMetadata, version, manual)},
		file{name: info + "/WHEEL", data: []byte("Wheel-Version: 1.0\nGenerator: clresolve\nRoot-Is-Purelib: false\nTag: " + tag + "\n")})
	files = append(files, recordOf(files, info+"/RECORD"))

	var data bytes.Buffer
	err = writeZip(&data, "", files)
	return file{name: stem + "-" + tag + ".whl", data: data.Bytes()}, err
}

// recordOf returns the list of files and digests that installers check and uninstall by.
func recordOf(files []file, name string) file {
	rows := [][]string{{name, "", ""}}
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		rows = append(rows, []string{f.name, "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:]), strconv.Itoa(len(f.data))})
	}
	slices.SortFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	var data bytes.Buffer
	_ = csv.NewWriter(&data).WriteAll(rows) // A buffer takes everything.
	return file{name: name, data: data.Bytes()}
}
