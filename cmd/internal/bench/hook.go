package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// hook times Python in venvs that differ only in the start-up hook: none, the wheel's, and a prefix's.
func hook(b *bench) error {
	example, err := filepath.Abs("testdata/examples/hello")
	if err != nil {
		return err
	}
	kinds := []string{"plain", "prefix"}
	setup := [][]string{{b.clresolve, "install", example, "--prefix", "hooked", "--app", "venv-prefix"}}
	// With -binary there is no wheel.
	if wheels, _ := filepath.Glob(b.path("clresolve-*.whl")); len(wheels) > 0 {
		kinds, setup = append(kinds, "wheel"), append(setup, []string{"venv-wheel/bin/python", "-m", "pip", "install", "--no-index", wheels[0]})
	}
	var starts, imports []*contender
	for _, kind := range kinds {
		if _, err := b.output(python, "-m", "venv", "--system-site-packages", "--without-pip", "venv-"+kind); err != nil {
			return err
		}
		label, ran := "the "+kind+"'s hook", "True"
		if kind == "plain" {
			label, ran = "no hook", "False"
		}
		program := b.path("venv-"+kind, "bin", "python")
		const report = "import sys; print(any(name.startswith('_clresolve_hook') and name.endswith(%q) for name in sys.modules))"
		starts = append(starts, &contender{label: "Start, " + label, args: []string{program, "-c", fmt.Sprintf(report, "")}, check: prints(ran)})
		imports = append(imports, &contender{
			label: "`import pyopencl`, " + label, args: []string{program, "-c", "import pyopencl; " + fmt.Sprintf(report, ".launch")}, check: prints(ran),
		})
	}
	for _, command := range setup {
		if _, err := b.output(command...); err != nil {
			return err
		}
	}
	for _, comparison := range []struct {
		contenders []*contender
		rounds     int
		extra      time.Duration
	}{{starts, 301, time.Millisecond}, {imports, 301, 3 * time.Millisecond}} {
		if err := b.race(comparison.rounds, comparison.contenders...); err != nil {
			return err
		}
		for _, hooked := range comparison.contenders[1:] {
			b.extraRow(hooked, comparison.contenders[0], comparison.extra)
		}
	}
	return b.coldStarts()
}

// coldStarts times a crowd of Pythons that all compute, with none of clresolve's answers in the cache.
func (b *bench) coldStarts() error {
	const count = 64
	crowd := func(label, venv string) *contender {
		return &contender{
			label: fmt.Sprintf("%d cold starts, %s", count, label), prepare: "rm -rf .cache/clresolve",
			args: []string{"sh", "-c", fmt.Sprintf(`for n in $(seq %d); do %s/bin/python -c "$0" & done; wait`, count, venv), oneKernel},
			check: func(output string) error {
				if computed := strings.Count(output, "4032"); computed != count {
					return fmt.Errorf("only %d computed:\n%s", computed, output)
				}
				return nil
			},
		}
	}
	hooked, plain := crowd("the prefix's hook", "venv-prefix"), crowd("no hook", "venv-plain")
	if err := b.race(3, hooked, plain); err != nil {
		return err
	}
	b.row(hooked, plain, target{ratio: 1.3})
	return nil
}

// extraRow is row for a target on the time added, which it shows in place of the ratio.
func (b *bench) extraRow(ours, theirs *contender, limit time.Duration) {
	extra, verdict := ours.median()-theirs.median(), "yes"
	if extra >= limit {
		verdict, b.missed = missed, true
	}
	fmt.Printf("| %s | %s | %+.1f ms | < +%d ms | %s |\n", ours.cells(), theirs.cells(), extra.Seconds()*1000, limit.Milliseconds(), verdict)
}
