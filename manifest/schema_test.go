package manifest_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/clresolve/clresolve/manifest"
)

func TestSchemaAndParserAgree(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	wantEqual(t, compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(manifest.JSONSchema())))), nil)
	schema := must(compiler.Compile("schema.json"))
	check := func(text string, valid bool) {
		t.Helper()
		_, parseErr := manifest.Parse([]byte(text), "clresolve.yaml")
		var value any
		wantEqual(t, yaml.UnmarshalWithOptions([]byte(text), &value, yaml.AllowDuplicateMapKey()), nil)
		schemaErr := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(value))))))
		if (parseErr == nil) != valid || (schemaErr == nil) != valid {
			t.Errorf("%s\nparser: %v\nschema: %v", text, parseErr, schemaErr)
		}
	}
	for _, file := range samples("valid/*") {
		check(string(must(os.ReadFile(file))), true)
	}
	for _, change := range [][2]string{
		{"schema: 1", "schema: 2"}, {"name: denoise3d", "name: a/b"}, {"1.4.0", "1.4rc1"}, {"summary", "blurb"},
		{"double: true", "double: maybe"}, {"[gpu, cpu]", "[]"}, {"[gpu, cpu]", "fpga"}, {"2GiB", "much"},
		{"platform: Clover, ", ""}, {"os: linux", "os: plan"}, {"sha256: 9f", "sha256: "}, {"1048576", "-1"},
		{"[bin]", "[../bin]"}, {"[lib]", `["a:b"]`}, {"opencl: none", "opencl:"}, {"url: dist/denoise3d-mac", "x-url: a"},
	} {
		check(strings.Replace(sample("valid/full.yaml"), change[0], change[1], 1), false)
	}
}
