package author

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/prefix/unpack"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
)

// statedNeeds are the needs that a wheel carries in a manifest of its own.
type statedNeeds struct {
	// file is the manifest's path in the wheel.
	file string
	// keys holds each key of the opencl block as JSON, which is YAML too.
	keys map[string]json.RawMessage
	// sources is the text of the kernels' files, which lie in the wheel and not beside the new manifest.
	sources manifest.Sources
	// needs is the block itself.
	needs *manifest.Needs
}

// readStatedNeeds reads the napari.yaml or clresolve.yaml of a wheel unpacked in dir. It returns nil if none states needs.
func readStatedNeeds(dir, wheelName string, files []unpack.File) (*statedNeeds, error) {
	openCLKey := regexp.MustCompile(`(?m)^["']?opencl["']?\s*:`)
	for _, name := range manifestsInWheel(dir, files) {
		file := filepath.Join(dir, name)
		// Most napari plugins state no needs, which is no mistake here.
		if data, _ := textfile.ReadStart(file, manifest.MaxSize); !openCLKey.Match(textfile.DecodeLossy(data)) {
			continue
		}
		m, err := manifest.Read(file)
		if err != nil {
			findings := findingsOf(err)
			for i := range findings {
				findings[i].File = path.Join(wheelName, name)
			}
			return nil, &manifest.Error{Findings: findings}
		}
		if m.OpenCL == nil || m.OpenCL.None {
			continue
		}
		stated := &statedNeeds{file: name, sources: m.Sources, needs: m.OpenCL}
		data, err := m.OpenCL.MarshalJSON()
		if err == nil {
			err = json.Unmarshal(data, &stated.keys)
		}
		return stated, err
	}
	return nil, nil
}

// manifestsInWheel lists the files that the wheel's entry points name as manifests, then any other napari.yaml.
func manifestsInWheel(dir string, files []unpack.File) []string {
	var named, others []string
	for _, f := range files {
		if path.Base(f.Path) == "napari.yaml" && strings.Count(f.Path, "/") <= 1 {
			others = append(others, f.Path)
		}
		if matched, _ := path.Match("*.dist-info/entry_points.txt", f.Path); !matched {
			continue
		}
		data, _ := textfile.ReadStart(filepath.Join(dir, f.Path), manifest.MaxSize)
		group := ""
		for line := range strings.Lines(string(data)) {
			_, value, isEntry := strings.Cut(line, "=")
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
				group = line
			} else if isEntry && (group == "[napari.manifest]" || group == "[clresolve.manifest]") {
				pkg, file, _ := strings.Cut(strings.TrimSpace(value), ":")
				named = append(named, path.Join(strings.ReplaceAll(pkg, ".", "/"), file))
			}
		}
	}
	return slices.DeleteFunc(append(named, others...), func(name string) bool {
		return !slices.ContainsFunc(files, func(f unpack.File) bool { return f.Path == name })
	})
}

// commonStatedNeeds returns the needs that the builds state, or nil. They share one opencl block, so they must agree.
func commonStatedNeeds(builds []*build) (*statedNeeds, error) {
	var first *build
	for _, b := range builds {
		switch {
		case b.stated == nil:
		case first == nil:
			first = b
		case !maps.EqualFunc(first.stated.keys, b.stated.keys, slices.Equal) || !maps.Equal(first.stated.sources, b.stated.sources):
			return nil, manifest.Errorf(manifest.CodeUsage, "%s and %s state different needs.", first.fileName, b.fileName).
				WithFix("describe one of them, then add the other as an artifact with an opencl block of its own")
		}
	}
	if first == nil {
		return nil, nil
	}
	return first.stated, nil
}

func (d *document) statedNeeds(stated *statedNeeds) {
	d.comment(0, "What one device must offer, as the wheel's %s states it.", stated.file)
	if len(stated.keys) == 0 {
		d.line("opencl: {}")
		return
	}
	d.line("opencl:")
	for _, key := range slices.Sorted(maps.Keys(stated.keys)) {
		d.line("  %s: %s", key, stated.keys[key])
	}
	if len(stated.sources) > 0 {
		data, _ := stated.sources.MarshalJSON() // It is plain text.
		d.comment(0, "The kernels' files, as the wheel has them.")
		d.line("sources: %s", data)
	}
}
