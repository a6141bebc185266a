package launch

import (
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// apply takes on a view's variables, and tells of software that will see past them.
func (e *Environment) apply(view *probe.View, request Request) {
	e.view = view
	e.set(view.Env)
	var names []string
	for _, s := range request.Software {
		if view.Confined && !e.HidesFrom(s) && !slices.Contains(names, s.Profile.Name) {
			names = append(names, s.Profile.Name)
		}
	}
	if names != nil {
		e.warn(manifest.CodeChoiceUnenforced, hidingFix(view),
			"The loader that is built into %s shows every driver in an administrator's process.", wordlist.Join(names, "and"))
	}
}

// HidesFrom reports whether the drivers that the launch leaves out are out of the software's sight.
func (e *Environment) HidesFrom(s *app.Software) bool {
	linksLoader := s.Profile.Software.Loader.Wheel == manifest.WheelStatic && s.Origin == manifest.OriginWheel
	return e.view == nil || e.view.Confined && (!e.view.Elevated || e.view.Filter == "" || !linksLoader)
}

// hidingFix says how to get a view in which drivers are hidden, or is "".
func hidingFix(view *probe.View) string {
	if view.Elevated {
		return "start the program without administrator rights"
	}
	return ""
}
