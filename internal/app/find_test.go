package app

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/testdata/rig"
)

// layOut makes environments, projects and wrappers in a new working folder, and returns that.
func layOut(t *testing.T) string {
	if runtime.GOOS == "windows" {
		t.Skip("the folders have the layout of Unix")
	}
	root, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(root)
	program := func(path string) {
		if err := os.Chmod(rig.Write(t, path, "\x7fELF"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, env := range []string{"a", "b", "bundle", "pixi/.pixi/envs/default", "pixi/.pixi/envs/test", "two/.pixi/envs/x", "two/.pixi/envs/y"} {
		rig.Write(t, env+"/conda-meta/history", "")
		rig.Write(t, env+"/lib/libOpenCL.so.1", "")
		rig.Write(t, env+"/lib/python3.12/site-packages/README.txt", "")
		program(env + "/bin/python")
	}
	for _, project := range []string{"uv", "plain"} {
		rig.Write(t, project+"/.venv/pyvenv.cfg", "version = 3.12.0\n")
		program(project + "/.venv/bin/python")
	}
	for _, file := range []string{"pixi/pixi.toml", "two/pixi.toml", "new/pixi.toml", "uv/uv.lock", "pixi/src/main.py", "other.so",
		"bare/pyproject.toml", "plain/pyproject.toml", "shipped/pyproject.toml"} {
		rig.Write(t, file, "")
	}
	rig.Write(t, "inline/pyproject.toml", "[tool.pixi.workspace]\n")
	program("shipped/bin/python")
	if err := os.Symlink("pixi/.pixi/envs/test", "link"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"env", "time", "pixi", "uv", "ls"} {
		program("bin/" + name)
	}
	return root
}

// remember has a prefix name an application. With a choice stored, that gets the prefix's hook.
func remember(t *testing.T, prefix, app, loader, choice string) {
	s := store.Open(absolute(prefix))
	tx, err := s.Begin(context.Background(), 0, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	defer tx.End()
	next := &store.Generation{App: s.Portable(absolute(app)), Loader: absolute(loader)}
	if err = tx.SetChoice(choice, false); err == nil {
		err = tx.Commit(context.Background(), next)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func copyFolder(t *testing.T, from, to string) {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

func TestFind(t *testing.T) {
	root := layOut(t)
	remember(t, "usual", "a", "", "")
	remember(t, "own", "bundle", "", "none")
	remember(t, "p", "b", "other.so", "")
	for _, env := range []string{"newer", "moved"} {
		copyFolder(t, "b", env)
	}
	remember(t, "future", "newer", "", "none")
	rig.Write(t, "future/clresolve-state/choice.json", `{"format": 9}`)
	remember(t, "moved/opencl", "moved", "", "none")
	if err := os.Rename("moved", "arrived"); err != nil {
		t.Fatal(err)
	}
	copyFolder(t, "arrived", "twin")
	copyFolder(t, "bundle", "copy")
	inLaunch := func(f originals.Flags) string {
		f.Prefix, f.App = absolute(f.Prefix), absolute(f.App)
		return originals.Variable + "=" + originals.Record{Flags: f}.Encode()
	}
	active := func(dir string) string { return "CONDA_PREFIX=" + absolute(dir) }
	type flags = originals.Flags
	for name, c := range map[string]struct {
		flags
		variable, command, cwd string
		forOwner               bool
		// want is the environment and the prefix, and then "named", "off", "unreadable" and the loader's file where those apply.
		want string
	}{
		"remembered by default":       {want: "a usual"},
		"active before that":          {variable: active("b"), want: "b usual"},
		"named before active":         {flags: flags{App: "a"}, variable: active("b"), want: "a usual named"},
		"named by its Python":         {flags: flags{App: "b/bin/python"}, want: "b usual named"},
		"named prefix before active":  {flags: flags{Prefix: "p"}, variable: active("a"), want: "b p named other.so"},
		"a loader is its app's alone": {flags: flags{Prefix: "p", App: "a"}, want: "a p named"},
		"followed":                    {flags: flags{App: "bundle"}, want: "bundle own named off"},
		"followed by the active one":  {variable: active("bundle"), want: "bundle own off"},
		"--prefix before followed":    {flags: flags{App: "bundle", Prefix: "usual"}, want: "bundle usual named"},
		"--device before the choice":  {flags: flags{App: "bundle", Device: "auto"}, want: "bundle own named"},
		"the program's":               {variable: active("b"), command: "bundle/bin/python", want: "bundle own off"},
		"behind wrappers":             {command: "env -u A B=1 time -o log bundle/bin/python x.py", want: "bundle own off"},
		"on a wrapper's PATH":         {command: "env PATH=" + root + "/bundle/bin python", want: "bundle own off"},
		"an argument is no program":   {command: "ls bundle/bin/python", want: "a usual"},
		"--app before the program's":  {flags: flags{App: "b"}, command: "bundle/bin/python", want: "b usual named"},
		"inherited":                   {variable: inLaunch(flags{Prefix: "p"}), want: "b p other.so"},
		"inherited --device":          {flags: flags{App: "a"}, variable: inLaunch(flags{Prefix: "p", Device: "off"}), want: "a usual named off"},
		"a pixi project":              {flags: flags{App: "pixi"}, want: "pixi/.pixi/envs/default usual named"},
		"its active environment":      {flags: flags{App: "pixi"}, variable: active("pixi/.pixi/envs/test"), want: "pixi/.pixi/envs/test usual named"},
		"a folder with a .venv":       {flags: flags{App: "plain"}, want: "plain/.venv usual named"},
		"pixi run, from below":        {cwd: "pixi/src", command: "pixi run python", want: "pixi/.pixi/envs/default usual"},
		"pixi run -e":                 {cwd: "pixi", command: "pixi run -e test python", want: "pixi/.pixi/envs/test usual"},
		"pixi run --manifest-path":    {command: "pixi run --manifest-path=pixi/pixi.toml python", want: "pixi/.pixi/envs/default usual"},
		"the program's own -m":        {cwd: "pixi", command: "pixi run python -m ../two", want: "pixi/.pixi/envs/default usual"},
		"uv run":                      {cwd: "uv", command: "uv run python", want: "uv/.venv usual"},
		"uv run --project":            {command: "uv run --project uv python", want: "uv/.venv usual"},
		"pixi run -eNAME":             {cwd: "pixi", command: "pixi run --color never -etest python", want: "pixi/.pixi/envs/test usual"},
		"uv run with no lock":         {cwd: "plain", command: "uv run python", want: "plain/.venv usual"},
		"a project's manifest":        {flags: flags{App: "pixi/pixi.toml"}, want: "pixi/.pixi/envs/default usual named"},
		"its pyproject.toml":          {flags: flags{App: "plain/pyproject.toml"}, want: "plain/.venv usual named"},
		"only a pyproject.toml":       {flags: flags{App: "bare"}, want: "has no environment yet"},
		"pixi's pyproject.toml":       {flags: flags{App: "inline"}, want: "the pixi project"},
		"a bundle's pyproject.toml":   {flags: flags{App: "shipped"}, want: "shipped usual named"},
		"a copy follows nothing":      {flags: flags{App: "copy"}, want: "copy usual named"},
		"moved with its prefix":       {flags: flags{App: "arrived"}, want: "arrived arrived/opencl named off"},
		"copied with its prefix":      {flags: flags{App: "twin"}, want: "twin twin/opencl named off"},
		"followed, but unreadable":    {flags: flags{App: "newer"}, want: "written by a newer clresolve"},
		"unreadable at a launch":      {command: "newer/bin/python", want: "newer usual unreadable"},
		"unreadable and only active":  {variable: active("newer"), command: "bundle/bin/python", want: "bundle own off"},
		"plugins go to their owner":   {forOwner: true, variable: active("pixi/.pixi/envs/test"), want: "a usual"},
		"or to the followed prefix":   {forOwner: true, variable: active("bundle"), want: "bundle own off"},
		"or where --app says":         {forOwner: true, flags: flags{App: "plain"}, want: "plain/.venv usual named"},
		"several environments":        {flags: flags{App: "two"}, want: "none is the default"},
		"no environment yet":          {flags: flags{App: "new"}, want: "has no environment yet"},
	} {
		t.Run(name, func(t *testing.T) {
			c.Prefix = absolute(c.Prefix)
			t.Chdir(filepath.Join(root, c.cwd))
			target, err := Find(Request{
				Flags: c.flags, DefaultPrefix: root + "/usual", Command: strings.Fields(c.command), Variables: environ.Env{"PATH=" + root + "/bin", c.variable},
				ForOwner: c.forOwner, IsLaunch: c.command != "",
			})
			if err != nil {
				if !strings.Contains(err.Error(), c.want) {
					t.Error(err)
				}
				return
			}
			got := target.Env.Dir + " " + target.Store.Dir()
			if target.Named {
				got += " named"
			}
			if target.IsOff() {
				got += " off"
			}
			if target.Unreadable != nil {
				got += " unreadable"
			}
			if got = strings.ReplaceAll(strings.TrimSpace(got+" "+target.loader), root+"/", ""); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestProjectOfAnEnvironment(t *testing.T) {
	root := layOut(t)
	for env, want := range map[string]Project{
		"pixi/.pixi/envs/test": {"pixi", root + "/pixi", "test"},
		"uv/.venv":             {"uv", root + "/uv", ".venv"},
		"link":                 {"pixi", root + "/pixi", "test"},
		"plain/.venv":          {},
		"a":                    {},
	} {
		if got := At(environ.Env{}, env).Project(); got != want {
			t.Errorf("%s belongs to %+v, want %+v", env, got, want)
		}
	}
}
