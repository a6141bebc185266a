package profiles

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Complete returns an author's manifest as a profile, with its defaults and the rules of its base filled in.
// The manifest may come from anywhere, so it loses the rules through which it could have code loaded.
func Complete(m *manifest.Manifest) *manifest.Manifest {
	if m.Software == nil {
		return complete(m)
	}
	profile, s := *m, *m.Software
	profile.Software = &s
	if s.Loader.Opens = slices.DeleteFunc(slices.Clone(s.Loader.Opens), isNoLoader); len(s.Loader.Opens) == 0 {
		s.Loader.Opens = nil
	}
	s.Selectors = slices.DeleteFunc(slices.Clone(s.Selectors), func(selector manifest.Selector) bool {
		return isUnsafe(selector.Also) || isUnsafe(selector.Enforce) ||
			slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(selector.Types))...), isNoWord) ||
			slices.ContainsFunc(selector.Parts, func(part manifest.SelectorPart) bool { return isReserved(part.Variable) })
	})
	s.Off = slices.DeleteFunc(slices.Clone(s.Off), func(off manifest.OffSwitch) bool {
		return isUnsafe(map[string]string{off.Variable: off.Value})
	})
	return complete(&profile)
}

// IsBuiltIn reports whether a profile's rules are clresolve's own.
func IsBuiltIn(profile *manifest.Manifest) bool {
	own := Named(profile.Name)
	return own != nil && own.Software == profile.Software
}

func isNoLoader(name string) bool { return name != "libOpenCL" && !binary.IsLoaderFile(name) }

func isUnsafe(variables map[string]string) bool {
	for name, value := range variables {
		if isReserved(name) || isNoWord(value) {
			return true
		}
	}
	return false
}

// isReserved reports whether a variable belongs to the linker, a shell, Python or a driver, and so is no selector.
func isReserved(name string) bool {
	name = strings.ToUpper(name)
	return platforms.IsDriverVariable(name) || name == "HOME" || strings.HasSuffix(name, "PATH") ||
		slices.ContainsFunc([]string{"LD_", "PYTHON", "BASH_", "CLRESOLVE_", "CONDA_", "XDG_"}, func(start string) bool { return strings.HasPrefix(name, start) })
}

// isNoWord reports whether a value could name a file or hold a command.
func isNoWord(value string) bool {
	return strings.ContainsFunc(value, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-,:", r)
	})
}
