package kernels

import (
	"testing"

	"github.com/clresolve/clresolve/manifest"
)

func TestMayReadOtherFiles(t *testing.T) {
	for source, want := range map[string]bool{
		"#include \"near.h\"\n # include <sub/far.h>\n// We include nothing else.": false,
		"kernel void plasma() {}":                false,
		`#include "/etc/passwd"`:                 true,
		`#include "a/../../.netrc"`:              true,
		`#include "C:\x"`:                        true,
		"#define F \"x\"\n#include F":            true,
		"#inc\\\nlude </x>":                      true,
		"%: /* c */ include </x>":                true,
		"??=embed \"/x\"":                        true,
		`__asm__(".incb" "in \"/etc/passwd\"");`: true,
	} {
		if got := mayReadOtherFiles(&manifest.Kernel{Source: source}); got != want {
			t.Errorf("%q: got %t", source, got)
		}
	}
}
