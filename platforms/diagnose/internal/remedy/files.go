package remedy

import (
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
)

// moveAside adds the command that renames a file, where it really lies. It asks before it replaces another.
func moveAside(v *facts.View, a *Advice, path, suffix string) *Advice {
	place := v.PlaceOf(path)
	if dialect := shell.For(v.OS); dialect == shell.Cmd || dialect == shell.PowerShell {
		a.addCommand("ren " + v.Quote(place) + " " + v.Quote(facts.Base(place)+suffix))
		return a
	}
	a.addCommand("mv -i " + v.Quote(place) + " " + v.Quote(place+suffix))
	return onFile(v, path, a)
}

// onFile marks advice as needing root, unless the file is the application's or lies in a home folder.
func onFile(v *facts.View, path string, a *Advice) *Advice {
	if ownedByUser(v, path) {
		return a
	}
	return a.sudo(v)
}

func ownedByUser(v *facts.View, path string) bool {
	// A bug report writes a home folder as /HOME.
	return v.OS == "windows" || v.InApp(path) || facts.HasAnyPrefix(v.PlaceOf(path), "/home/", "/HOME", "/Users/", "/tmp/", "~")
}
