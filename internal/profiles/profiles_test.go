package profiles

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEachFileIsAPublicManifest(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(manifest.JSONSchema())))); err != nil {
		t.Fatal(err)
	}
	schema := must(compiler.Compile("schema.json"))
	var lines []string
	for _, entry := range must(os.ReadDir("data")) {
		data := must(os.ReadFile("data/" + entry.Name()))
		profile := must(manifest.Parse(data, entry.Name()))
		if !profile.IsProfile() || profile.Name != strings.TrimSuffix(entry.Name(), ".yaml") {
			t.Errorf("%s is not the profile of that name", entry.Name())
		}
		if !bytes.HasPrefix(data, []byte("# Source: ")) {
			t.Errorf("%s does not begin with its source", entry.Name())
		}
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(yaml.YAMLToJSON(data)))))); err != nil {
			t.Errorf("%s: %v", entry.Name(), err)
		}
		// An index stores a profile as JSON.
		stored := must(json.Marshal(profile))
		if again := must(json.Marshal(must(manifest.Parse(stored, "index.json")))); !bytes.Equal(again, stored) {
			t.Errorf("%s changes in an index:\n%s\n%s", entry.Name(), stored, again)
		}
		lines = append(lines, string(stored)+"\n")
	}
	slices.Sort(lines)
	rig.Golden(t, "profiles.jsonl", strings.Join(lines, ""))
}

func TestProfilesNameEachOtherRightly(t *testing.T) {
	for _, profile := range All() {
		s := profile.Software
		for _, other := range []string{s.BasedOn, s.Loader.Through} {
			if other != "" && Named(other) == nil {
				t.Errorf("%s names %s, which has no profile", profile.Name, other)
			}
		}
		if s.Without != manifest.WithoutFails && s.WithoutNote == "" {
			t.Errorf("%s does not say what happens without OpenCL", profile.Name)
		}
		if s.Proof == nil && !s.Untried {
			t.Errorf("%s counts as tried, and has no proof to try", profile.Name)
		}
	}
}

func TestPipGetsWhatTheProofImports(t *testing.T) {
	for name, want := range map[string]string{"plaidml": "plaidml-keras", "mot": "setuptools<82", "mdt": "setuptools<82"} {
		if pip := Named(name).Software.Pip; !slices.Contains(pip, want) {
			t.Errorf("%s installs %v, without %s", name, pip, want)
		}
	}
}

func TestNamed(t *testing.T) {
	for name, want := range map[string]string{
		"PyClesperanto_Prototype": "pyclesperanto-prototype", "cv2": "opencv", "opencv.python": "opencv",
		"darktable-cli": "darktable", "pyFAI": "pyfai", "pyclesperanto": "pyclesperanto",
	} {
		if got := Named(name); got == nil || got.Name != want {
			t.Errorf("%s gives %v, want %s", name, got, want)
		}
	}
	if view := Named("sasview").Software; view.Without != manifest.WithoutFallback || view.Loader.Through != "sasmodels" || view.Proof == nil {
		t.Errorf("sasview has not taken over sasmodels' rules: %+v", view)
	}
}
