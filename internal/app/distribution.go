package app

import (
	"bufio"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
)

// distribution is one Python package, installed or in a wheel.
type distribution struct {
	// name is folded.
	name, version string
	// files is site-packages or the wheel, root its path, and info the metadata's folder in it.
	files      fs.FS
	root, info string
}

func (e *Environment) listDistributions() (all []distribution) {
	for _, site := range e.sites {
		all = append(all, distributionsIn(os.DirFS(site), site, e.siteFiles()[site])...)
	}
	return all
}

// indexDistributions gives each name to the package that Python would import.
func (e *Environment) indexDistributions() map[string]distribution {
	index := map[string]distribution{}
	for _, d := range slices.Backward(e.distributions()) {
		index[d.name] = d
	}
	return index
}

// distributionsIn reads the names of metadata folders: silx-3.1.2.dist-info, OpenMM-8.6.1-py3.11.egg-info.
func distributionsIn(files fs.FS, root string, names []string) (found []distribution) {
	for _, name := range names {
		if suffix := path.Ext(name); suffix == ".dist-info" || suffix == ".egg-info" {
			parts := append(strings.Split(strings.TrimSuffix(name, suffix), "-"), "")
			found = append(found, distribution{manifest.FoldName(parts[0]), parts[1], files, root, name})
		}
	}
	return found
}

func (d distribution) read(name string) string {
	file, err := d.files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	return string(data)
}

// header returns the values of a field of the metadata. It stops before the description, which is most of the file.
func (d distribution) header(field string) (values []string) {
	file, err := d.files.Open(d.info + "/METADATA")
	if err != nil {
		if file, err = d.files.Open(d.info + "/PKG-INFO"); err != nil {
			return nil
		}
	}
	defer file.Close()
	for lines := bufio.NewScanner(io.LimitReader(file, maxFileSize)); lines.Scan() && len(lines.Bytes()) > 0; {
		if value, found := strings.CutPrefix(lines.Text(), field+":"); found {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func (d distribution) installedVersion() string {
	if d.version != "" {
		return d.version
	}
	return cmp.Or(d.header("Version")...)
}

// requirements returns the folded names of what it needs, and of what its extras do.
func (d distribution) requirements() (needed, extras []string) {
	lines := d.header("Requires-Dist")
	if lines == nil && strings.HasSuffix(d.info, ".egg-info") {
		always, _, _ := strings.Cut("\n"+d.read(d.info+"/requires.txt"), "\n[")
		lines = strings.Split(always, "\n")
	}
	for _, line := range lines {
		name := manifest.FoldName(line[:strings.IndexAny(line+" ", " \r([<>=!~;@")])
		if _, marker, _ := strings.Cut(line, ";"); strings.Contains(marker, "extra") {
			extras = append(extras, name)
		} else {
			needed = append(needed, name)
		}
	}
	return needed, extras
}

// entryPoints returns the values in each group.
func (d distribution) entryPoints() map[string][]string {
	groups, group := map[string][]string{}, ""
	for line := range strings.Lines(d.read(d.info + "/entry_points.txt")) {
		if line = strings.Trim(line, " \t\r\n\ufeff"); strings.HasPrefix(line, "[") {
			group = strings.Trim(line, "[] ")
		} else if _, value, found := strings.Cut(line, "="); found {
			groups[group] = append(groups[group], strings.TrimSpace(value))
		}
	}
	return groups
}

// shipped returns the manifest that the package names by an entry point, or nil. A napari.yaml counts only
// if it has an opencl block.
func (d distribution) shipped() (*manifest.Manifest, error) {
	points := d.entryPoints()
	for _, group := range []string{"clresolve.manifest", "napari.manifest"} {
		for _, value := range points[group] {
			module, file, _ := strings.Cut(value, ":")
			text, origin, folder := d.packageFile(path.Join(strings.ReplaceAll(strings.TrimSpace(module), ".", "/"), strings.TrimSpace(file)))
			if group == "napari.manifest" && !strings.Contains("\n"+string(textfile.DecodeLossy([]byte(text))), "\nopencl:") {
				continue
			} else if text == "" {
				return nil, manifest.Errorf(manifest.CodeManifestInvalid, "%s names the manifest %s, which is missing or empty", d.name, value)
			}
			m, err := manifest.ParseFS([]byte(text), origin, folder)
			if err != nil || m.NeedsOf(nil) == nil && m.Software == nil {
				return nil, err
			}
			if m.Software == nil {
				m.Software = &manifest.Software{}
			}
			if top, _, _ := strings.Cut(strings.TrimSpace(module), "."); m.Software.Modules == nil {
				m.Software.Modules = []string{top}
			}
			return m, nil
		}
	}
	return nil, nil
}

// packageFile reads a file of the package. That of an editable install lies in a folder which a .pth file names.
func (d distribution) packageFile(name string) (text, origin string, folder fs.FS) {
	if text = d.read(name); text != "" || !fs.ValidPath(name) {
		folder, _ = fs.Sub(d.files, path.Dir(name)) // With a bad name there is no text either.
		return text, path.Join(d.root, name), folder
	}
	pathFiles, _ := fs.Glob(d.files, "*.pth")
	for _, pathFile := range pathFiles {
		for line := range strings.Lines(d.read(pathFile)) {
			origin = filepath.Join(strings.TrimSpace(line), name)
			if data := readFile(origin); data != nil && filepath.IsAbs(origin) {
				return string(data), origin, os.DirFS(filepath.Dir(origin))
			}
		}
	}
	return "", "", nil
}

// profile returns what is known of the package's use of OpenCL, or nil: from its own manifest, from a built-in
// profile, or from its needing software that is of no use without OpenCL.
func (d distribution) profile() (*manifest.Manifest, error) {
	own, err := d.shipped()
	builtIn := builtInFor(d.name)
	if err != nil || own == nil && builtIn != nil {
		return builtIn, err
	}
	needed, _ := d.requirements()
	base := openCLRequirement(needed)
	if own == nil && base == nil {
		return nil, nil
	} else if own == nil {
		own = &manifest.Manifest{Name: d.name, OpenCL: base.OpenCL, Software: &manifest.Software{}}
	}
	if rules := own.Software; base != nil && rules.BasedOn == "" && rules.Loader.Through == "" {
		rules.Loader.Through = base.Name
	}
	own.Software.Distributions = append(own.Software.Distributions, d.name)
	return profiles.Complete(own), nil
}

func builtInFor(distributionName string) *manifest.Manifest {
	if profile := profiles.Named(distributionName); profile != nil && slices.ContainsFunc(profile.Software.Distributions, folds(distributionName)) {
		return profile
	}
	return nil
}

// openCLRequirement returns the profile of a requirement that is there for OpenCL's sake, or nil.
func openCLRequirement(names []string) *manifest.Manifest {
	for _, profile := range profiles.All() {
		if rules := profile.Software; rules.Without == manifest.WithoutFails && rules.Distributions != nil && slices.Contains(names, profile.Name) {
			return profile
		}
	}
	return nil
}

func folds(name string) func(string) bool {
	return func(other string) bool { return manifest.FoldName(other) == name }
}
