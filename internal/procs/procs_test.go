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

func TestMayDescend(t *testing.T) {
	launch := Identity{PID: 50, Started: 100, Session: 40, User: 1000, Group: "login"}
	table := Table{
		1:  {Identity: Identity{PID: 1}, Titled: true},
		20: {Identity: Identity{PID: 20, Started: 5, Session: 20}, Parent: 1, Titled: true},
		30: {Identity: Identity{PID: 30, Started: 5, Session: 30}, Parent: 1},
	}
	for name, c := range map[string]struct {
		change func(p *Process, launch *Identity)
		want   bool
	}{
		"a daemon":                      {func(*Process, *Identity) {}, true},
		"an orphan that changed group":  {func(p *Process, _ *Identity) { p.Session, p.Group = 40, "scope" }, true},
		"one that gave up root":         {func(_ *Process, launch *Identity) { launch.User = 0 }, true},
		"one in the launch's container": {func(p *Process, launch *Identity) { p.Namespace, launch.Namespace, launch.Group = "box", "box", "/" }, true},
		"an older daemon":               {func(p *Process, _ *Identity) { p.Started = 99 }, false},
		"an older daemon's worker":      {func(p *Process, _ *Identity) { p.Parent = 20 }, false},
		"a service":                     {func(p *Process, _ *Identity) { p.Group = "nginx" }, false},
		"another account's":             {func(p *Process, _ *Identity) { p.User = 33 }, false},
		"another terminal's":            {func(p *Process, _ *Identity) { p.Session = 30 }, false},
		"after a restart":               {func(p *Process, _ *Identity) { p.Boot = "next" }, false},
	} {
		from := launch
		p := Process{Identity: Identity{PID: 61, Started: 200, Session: 60, User: 1000, Group: "login"}, Parent: 1, Titled: true}
		c.change(&p, &from)
		if got := table.MayDescend(p, from); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
