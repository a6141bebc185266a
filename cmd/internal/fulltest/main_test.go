package main

import (
	"strings"
	"testing"
)

func TestRun(t *testing.T) {
	const sample = "cmd/internal/fulltest/testdata/sample"
	for _, c := range []struct {
		name, args, strict string
		fails              bool
		want               []string
	}{
		{name: "skips are grouped", args: "./testdata/sample -run Passes|Lacks|Skip|Long", want: []string{
			"ok  \t",
			"want of no-such-tool:\n    " + sample + " TestLacks\n    " + sample + " TestLacksToo\n",
			"go test -v shows:\n    " + sample + " TestPlainSkip\n",
			"2 passed, 3 skipped, 0 failed\n",
		}},
		{name: "strict mode fails", args: "./testdata/sample -run Lacks$", strict: "1", fails: true, want: []string{"needs no-such-tool"}},
		{name: "short wins over strict mode", args: "./testdata/sample -short -run Lacks|Long", strict: "1", want: []string{
			"want of time (not under -short):", "0 passed, 3 skipped, 0 failed\n",
		}},
		{name: "failures show their output", args: "./testdata/sample -run Passes|Fails|Exits", fails: true, want: []string{
			"wrong answer", "last words", sample + " TestExits\n    " + sample + " TestFails\n",
		}},
		{name: "a build error shows", args: "./testdata/broken", fails: true, want: []string{"undefined: missing", "Failed:"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("CLRESOLVE_TEST_STRICT", c.strict)
			var out strings.Builder
			if err := run(strings.Fields(c.args), &out); (err != nil) != c.fails {
				t.Errorf("got %v:\n%s", err, &out)
			}
			for _, want := range c.want {
				if !strings.Contains(out.String(), want) {
					t.Errorf("%q is not in:\n%s", want, &out)
				}
			}
			if strings.Contains(out.String(), "noise") {
				t.Errorf("a passing test's output is in:\n%s", &out)
			}
		})
	}
}
