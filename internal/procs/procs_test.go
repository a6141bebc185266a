package procs

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestListShowsThisProcess(t *testing.T) {
	program, _ := os.Executable()
	program, _ = filepath.EvalSymlinks(program)
	all, _ := List(t.TempDir())
	if !slices.ContainsFunc(all, func(p Process) bool { return slices.Contains(p.Files, program) || slices.Contains(p.Words, os.Args[0]) }) {
		t.Errorf("%s is in none of %d processes", program, len(all))
	}
}
