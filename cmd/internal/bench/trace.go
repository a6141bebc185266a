package main

import (
	"path/filepath"
	"slices"
)

// watching times programs under the native library, and a proof that is remembered.
func watching(b *bench) error {
	source, err := filepath.Abs("testdata/client/client.c")
	if err != nil {
		return err
	}
	if _, err := b.output("gcc", "-O2", "-o", "client", source); err != nil {
		return err
	}
	launches := []string{"./client", "launches=100000"}
	twins := []string{"env", "POCL_DEVICES=pthread basic"}
	under := func(label string, check string, parts ...[]string) *contender {
		return &contender{label: label, args: slices.Concat(parts...), check: prints(check)}
	}
	trace, script := []string{b.clresolve, "trace", "--"}, []string{python, "-c", oneKernel}
	for _, comparison := range []struct {
		ours, theirs *contender
		target       target
	}{
		{under("100,000 launches, traced", "100000 kernels", trace, launches), under("Plainly", "computed on", launches), target{ratio: 1.05}},
		{under("pyopencl, traced", "1 kernel ran", trace, script), under("Plainly", "sum 4032", script), target{ratio: 1.25}},
		{
			under("100,000 launches, one twin hidden", "computed on basic", twins, []string{b.clresolve, "run", "--device", "basic", "--"}, launches),
			under("Under `run`, both shown", "computed on basic", twins, []string{b.clresolve, "run", "--"}, launches), target{ratio: 1.03},
		},
		{under("`check pyopencl`, remembered", "passed its proof", []string{b.clresolve, "check", "pyopencl"}), under("`check`", "✓", []string{b.clresolve, "check"}), target{ratio: 1.2}},
	} {
		if err := b.race(31, comparison.ours, comparison.theirs); err != nil {
			return err
		}
		b.row(comparison.ours, comparison.theirs, comparison.target)
	}
	return nil
}
