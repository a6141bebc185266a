// Package app finds what a command is about: the prefix, the environment, the software in it and its loader.
// It only reads files, and runs and imports nothing.
package app

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// Request holds all that has a say in the target. Any field may be empty, but for DefaultPrefix.
type Request struct {
	// Flags are --prefix, --app, --loader and --device, as they were given.
	originals.Flags
	DefaultPrefix string
	// Command is the program that is to be started or checked, with its arguments.
	Command []string
	// Variables are those that the application starts with. Nil means this process's own.
	Variables environ.Env
	// StayInLaunch keeps the variables of a launch that they come from. Otherwise that is undone.
	StayInLaunch bool
	// OtherMachine leaves out the active environment, the default prefix's and any launch, which belong to this one.
	OtherMachine bool
	// ForOwner is for commands on the prefix's plugins, which go to the environment that it remembers. Only App overrules that.
	ForOwner bool
	// IsLaunch lets the default prefix stand in for a followed one that cannot be read, so that the program still starts.
	IsLaunch bool
	// MayCreate is for commands that make a prefix if there is none. A shared environment then gets one inside it.
	MayCreate bool
	// ForgetApp and ForgetLoader pass over what the prefix remembers.
	ForgetApp, ForgetLoader bool
}

// Target is what every command works on.
type Target struct {
	// Store is the prefix. Live and Stored are its generation and its choice, as they were read.
	Store  *store.Store
	Live   *store.Generation
	Stored store.Choice
	// Personal keeps this user's choice for a Store that is shared, somebody else's or read-only. It is nil for any other.
	Personal *store.Store
	// Chooser says whose choice Stored is.
	Chooser Chooser
	// IsDefaultPrefix is whether Store is the one in the user's data folder.
	IsDefaultPrefix bool
	// Env is never nil. With no Dir it is the system, or one of the system's Pythons.
	Env *Environment
	// Program is the one in Request.Command, behind any wrappers, or nil.
	Program *Program
	// Scheduler is the command, such as srun, that takes Request.Command to another computer, or "".
	Scheduler string
	// Flags are those that were given or inherited, with absolute paths. Flags.App is the environment's folder.
	Flags originals.Flags
	// Named is whether the user named Env, by --app or by a --prefix that remembers it. Only then may it be written to.
	Named bool
	// Variables are those that the application starts with. InLaunch is whether they come from `run` or `env`.
	Variables environ.Env
	InLaunch  bool
	// Undone holds the changes that took the variables out of a launch.
	Undone map[string]string
	// Unreadable is why the prefix that Env follows was passed over, or nil. Only a launch gets such a target.
	Unreadable error

	defaultPrefix string
	// isAppGiven is whether Flags.App comes from --app, here or in an enclosing launch, and not from a program's path.
	isAppGiven bool
	// loader is the one that was named or is remembered, or "".
	loader string
	// searched caches the result of places.
	searched []*Environment
}

// Find decides the target, by the rule in docs/reference/launching.md.
//
// The environment is the first of: --app; the program's own; an enclosing launch's; the one that --prefix remembers;
// the active one; the one that the default prefix remembers; the system. The prefix is --prefix, else the one that
// the environment follows, else the default.
func Find(r Request) (*Target, error) {
	t := &Target{Variables: originals.Outside(r.Variables), Undone: originals.Undo(r.Variables), defaultPrefix: r.DefaultPrefix}
	// A launch that Python's hook made is always undone, because the hook makes a new one at the next start.
	if record := r.Variables.Get(originals.Variable); r.StayInLaunch && record != "" && record != r.Variables.Get(pyhook.Variable) {
		t.Variables, t.InLaunch, t.Undone = r.Variables, true, nil
	}
	named, err := namedEnvironment(t.Variables, r.App)
	if err != nil {
		return nil, err
	}
	outer := originals.Read(r.Variables)
	t.Flags = r.flags(named, outer.Flags)
	t.isAppGiven = r.App != "" || t.Flags.App != "" && outer.Guess == ""
	if err := t.settle(r, named); err != nil {
		return nil, err
	}
	// The plugins' folders lead PATH, so the program is known only now.
	t.Program = t.findProgram(r.Command)
	if p := t.Program; p != nil && r.App == "" && p.Env != nil && p.Env.Dir != "" && !locate.SameFile(p.Env.Dir, t.Env.Dir) {
		t.Flags.App, t.isAppGiven = p.Env.Dir, false
		if err := t.settle(r, p.Env); err != nil {
			return nil, err
		}
	}
	if t.Unreadable != nil && !r.IsLaunch {
		return nil, t.Unreadable
	}
	// The environment's hook may replace the launch, and its Python then never sees it.
	if t.InLaunch && !outer.Holds(t.Store.Dir(), r.Variables) {
		r.StayInLaunch = false
		if outside, err := Find(r); err == nil && outside.IsHooked(outside.Env) {
			return outside, nil
		}
	}
	return t, nil
}

// Guess returns the prefix if it was taken without being told, and otherwise "".
func (t *Target) Guess() string {
	if t.isAppGiven || t.Flags.Prefix != "" || t.Flags.Device != "" {
		return ""
	}
	return t.Store.Dir()
}

// flags adds those of an enclosing launch. A command that names another place inherits only the device.
func (r Request) flags(named *Environment, outer originals.Flags) originals.Flags {
	flags := originals.Flags{Prefix: r.Prefix, Loader: absolute(r.Loader), Device: r.Device}
	if named != nil {
		flags.App = named.Dir
	}
	if r.OtherMachine {
		return flags
	}
	flags.Device = cmp.Or(flags.Device, outer.Device)
	if r.Prefix == "" && (named == nil || locate.SameFile(named.Dir, outer.App)) {
		flags.Prefix, flags.App, flags.Loader = outer.Prefix, cmp.Or(flags.App, outer.App), cmp.Or(flags.Loader, outer.Loader)
	}
	return flags
}

// settle sets the environment, the prefix and the loader. env is the one that was named or is the program's, or nil.
func (t *Target) settle(r Request, env *Environment) error {
	unreadable := t.Open(store.Open(cmp.Or(t.Flags.Prefix, r.DefaultPrefix)))
	if t.Env = env; env == nil {
		t.Env = t.unnamedEnvironment(r)
	}
	t.Unreadable = nil
	if t.Flags.Prefix == "" {
		followed := t.Env.Followed()
		if remembered, _ := t.remembered(r); followed == nil && r.MayCreate && r.App != "" && !r.OtherMachine && !isSameFolder(remembered, t.Env.Dir) {
			followed = t.Env.newSharedPrefix()
		}
		if followed != nil && !locate.SameFile(followed.Dir(), r.DefaultPrefix) {
			if err := t.Open(followed); err != nil {
				t.Unreadable = unreadableError(t.Env, followed, err)
			} else {
				unreadable = nil
			}
		}
	}
	if unreadable != nil {
		return unreadable
	}
	t.IsDefaultPrefix = t.Store.Dir() == r.DefaultPrefix
	app, loader := t.remembered(r)
	if r.ForOwner && r.App == "" && locate.IsFolder(app) && !locate.SameFile(app, t.Env.Dir) {
		t.Env = At(t.Variables, app)
	}
	isRemembered := isSameFolder(app, t.Env.Dir)
	t.Named = r.App != "" || r.Prefix != "" && isRemembered
	if t.loader = t.Flags.Loader; t.loader == "" && isRemembered {
		t.loader = loader
	}
	return nil
}

// unreadableError says why a prefix that the user did not name was read at all.
func unreadableError(env *Environment, followed *store.Store, cause error) error {
	code := manifest.CodePrefixUnavailable
	if explained, ok := errors.AsType[*manifest.Error](cause); ok {
		code = explained.Code()
	}
	return manifest.Errorf(code, "%s follows the prefix %s, whose plugins and choice of device cannot be used: %w", env.Dir, followed.Dir(), cause).
		WithFix("use that prefix with the user and the clresolve that wrote it, or name another with --prefix")
}

func (t *Target) unnamedEnvironment(r Request) *Environment {
	remembered, loader := t.remembered(r)
	if t.Flags.Prefix == "" && t.Live != nil && t.Live.Number == 0 && !r.ForgetApp {
		remembered = t.Store.SharedApp()
	}
	if r.OtherMachine && t.Flags.Prefix == "" && !r.ForOwner {
		remembered = ""
	}
	// The active environment is ignored if the user has pointed at another application: with --loader, or with a
	// --prefix that remembers an environment or a loader.
	isSpokenFor := t.Flags.Loader != "" || t.Flags.Prefix != "" && remembered+loader != ""
	dir := cmp.Or(t.Flags.App, remembered)
	if !isSpokenFor && !r.OtherMachine {
		dir = cmp.Or(t.Flags.App, t.Variables.ActiveApp(), remembered)
	}
	if dir == "" {
		return System(t.Variables)
	}
	return At(t.Variables, dir)
}

// Open reads a prefix's generation and choice. A call does so again once it holds the lock.
func (t *Target) Open(prefix *store.Store) error {
	live, err := prefix.Live()
	if err != nil {
		return err
	}
	choice, err := prefix.Choice()
	if err != nil {
		return err
	}
	t.Store, t.Live, t.Stored = prefix, live, choice
	t.heedPersonalChoice()
	return nil
}

func (t *Target) remembered(r Request) (app, loader string) {
	if t.Live != nil && !r.ForgetApp {
		app = t.Store.Absolute(t.Live.App)
	}
	if t.Live != nil && !r.ForgetLoader {
		loader = t.Store.Absolute(t.Live.Loader)
	}
	return app, loader
}

// namedEnvironment returns what --app means, or nil for "". It may be a folder, a project's folder or an interpreter.
func namedEnvironment(vars environ.Env, path string) (*Environment, error) {
	if path == "" {
		return nil, nil
	}
	dir, err := environmentOfProject(vars, absolute(path))
	if err != nil {
		return nil, err
	}
	env := At(vars, dir)
	if env.Dir != "" {
		return env, nil
	}
	// An interpreter outside any venv or conda environment is a bundle's, or else the system's.
	bundle := filepath.Dir(dir)
	if filepath.Base(bundle) == "bin" {
		bundle = filepath.Dir(bundle)
	}
	if slices.Contains([]string{"/", "/usr", "/usr/local"}, bundle) {
		return env, nil
	}
	return newEnvironment(vars, bundle, env.Python, programFolders(bundle)), nil
}

// isSameFolder also holds for two equal paths that do not exist.
func isSameFolder(a, b string) bool { return a == b || locate.SameFile(a, b) }

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}
