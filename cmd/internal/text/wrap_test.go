package text

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clresolve/clresolve/manifest"
)

func printed(width int, write func(p *Printer)) string {
	var out strings.Builder
	write(&Printer{Out: &out, Width: width})
	return out.String()
}

func TestLayoutFollowsTheWidth(t *testing.T) {
	causes := func(p *Printer) {
		p.Table("  ", [][]string{{"Radeon HD 7970", "Clover offers only OpenCL 1.1. The card can do more."}, {"UHD 770", "has no doubles."}})
	}
	listing := func(p *Printer) {
		p.HeadedTable("", [][]string{{"NAME", "VERSION", "DEVICE"}, {"denoise3d", "1.4.0", "nvidia-rtx-4070", "(needed)"}, {"plain", "2.0.0", "-"}})
	}
	fix := func(p *Printer) {
		p.Fixes([]manifest.Fix{{Summary: "start it under `clresolve run` instead", Commands: manifest.Shell("sudo apt install pocl-opencl-icd")}})
	}
	instruction := func(p *Printer) { p.Instruct("To go ahead", "clresolve fix --app env --yes") }
	for _, c := range []struct {
		width int
		write func(*Printer)
		want  string
	}{
		{0, causes, "  Radeon HD 7970   Clover offers only OpenCL 1.1. The card can do more.\n  UHD 770          has no doubles.\n"},
		{52, causes, "  Radeon HD 7970   Clover offers only OpenCL 1.1.\n                   The card can do more.\n  UHD 770          has no doubles.\n"},
		{40, causes, "  Radeon HD 7970\n    Clover offers only OpenCL 1.1. The\n    card can do more.\n  UHD 770\n    has no doubles.\n"},
		{48, listing, "NAME        VERSION   DEVICE\ndenoise3d   1.4.0     nvidia-rtx-4070   (needed)\nplain       2.0.0     -\n"},
		{47, listing, "denoise3d\n  version: 1.4.0\n  device: nvidia-rtx-4070\n  (needed)\nplain\n  version: 2.0.0\n"},
		{33, fix, "  Fix: start it under\n       `clresolve run` instead.\n      sudo apt install pocl-opencl-icd\n"},
		{0, instruction, "To go ahead: clresolve fix --app env --yes\n"},
		{20, instruction, "To go ahead:\n    clresolve fix --app env --yes\n"},
		{10, func(p *Printer) { p.Line("显卡 显卡 ok") }, "显卡 显卡\nok\n"},
		{9, func(p *Printer) { p.Colour = true; p.Marked(Good, "one two three") }, "\x1b[32m✓\x1b[0m one two\n  three\n"},
	} {
		if got := printed(c.width, c.write); got != c.want {
			t.Errorf("at %d columns, got\n%swant\n%s", c.width, got, c.want)
		}
	}
}

func TestWrappingKeepsEveryWordAndTheLimit(t *testing.T) {
	texts := rapid.StringMatching("[ab显` ]{0,60}")
	for seed := range 500 {
		text, limit := texts.Example(seed), seed%32-2
		lines := wrap(text, limit)
		if !slices.Equal(strings.Fields(strings.Join(lines, " ")), strings.Fields(text)) {
			t.Fatalf("got %q", lines)
		}
		for _, line := range lines {
			if line = strings.TrimSpace(line); columns(line) > limit && len(words(line)) > 1 {
				t.Fatalf("%q is too long", line)
			}
		}
	}
}
