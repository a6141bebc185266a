package wheel

import (
	"slices"
	"strings"
	"testing"
)

func TestMarkers(t *testing.T) {
	variables := map[string]string{"python_version": "3.11", "sys_platform": "linux", "platform_machine": "x86_64", "os_name": "posix", "extra": ""}
	for marker, want := range map[string]bool{
		``:                        true,
		`python_version >= "3.9"`: true,
		`python_version<'3.9'`:    false,
		`"3.12" > python_version`: true,
		`python_version == "3.*"`: true,
		`os.name == "posix"`:      true,
		`extra == "test"`:         false,
		`sys_platform == "linux" and extra == "gpu"`:                                     false,
		`sys_platform == "win32" and python_version > "3" or os_name != "nt"`:            true,
		`sys_platform == "win32" and (python_version > "3" or os_name != "nt")`:          false,
		`platform_machine in "x86_64 amd64" and sys_platform not in "darwin or windows"`: true,
		`unheard_of != "x"`:        false,
		`python_version >=`:        false,
		`(os_name == "posix"`:      false,
		strings.Repeat("(", 1<<16): false,
	} {
		if got := markerHolds(marker, variables); got != want {
			t.Errorf("%.80s: got %v", marker, got)
		}
	}
}

func TestSpecifiers(t *testing.T) {
	for text, want := range map[string]bool{
		"1.10 >=1.9": true, "1.9 >=1.10": false, "2.0.0 <2": false, "2.0.1 <=2": false, "2.0 ==2": true, "2.0.1 >2": true,
		"1.5.3 >=1.2,!=1.5.*": false, "1.5.3 ==1.*": true, "1.9 ~=1.4": true, "2.0 ~=1.4": false, "1.5 ~=1.4.2": false,
		"1.4.1 ~=1.4.2": false, "2.0rc2 >2.0rc1": true, "1!1.0 >=2": true, "unknown >=1": true, "1.0 ": true,
	} {
		version, specifiers, _ := strings.Cut(text, " ")
		if got := satisfies(version, specifiers); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestSplitRequirement(t *testing.T) {
	for line, want := range map[string][]string{
		"numpy":                                 {"numpy", "", ""},
		"dask[array] (>=2, <3);extra=='x'":      {"dask", ">=2,<3", "extra=='x'"},
		"tool @ https://example.org/tool.whl":   {"tool", " @ https://example.org/tool.whl", ""},
		"t[x]@git+https://e.org/t;v@1 ; a=='b'": {"t", " @ git+https://e.org/t;v@1", "a=='b'"},
		"--index-url=https://example.org/else":  {"index-url", "", ""},
	} {
		if name, specifiers, marker := splitRequirement(line); !slices.Equal([]string{name, specifiers, marker}, want) {
			t.Errorf("%s: got %q, %q, %q", line, name, specifiers, marker)
		}
	}
}
