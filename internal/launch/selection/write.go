package selection

import (
	"maps"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Write returns the variables with which a selector names a device of the listing. An empty value is one to remove.
func Write(selector *manifest.Selector, l Listing, d *platforms.Device) map[string]string {
	search, variables := &search{selector, l, l.Devices()}, map[string]string{}
	for _, part := range selector.Parts {
		var texts []string
		for i, field := range part.Fields {
			// Older pyopencl refuses the number of a platform's only device.
			if field == manifest.FieldDevice && i > 0 && part.Fields[i-1] == manifest.FieldPlatform && len(search.left) == 1 {
				break
			}
			texts = append(texts, search.text(field, d))
			search.left = search.narrow(field, texts[i])
		}
		if part.Variable != "" {
			variables[part.Variable] = strings.Join(texts, ":")
		}
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(variables)), func(value string) bool { return value != "" }) {
		maps.Copy(variables, selector.Also)
	}
	return variables
}

// Keep returns the changes, if any, with which the user's selector still names the device in another listing.
// It changes only the fields that it must, so a list of devices stays a list.
func (s Chooser) Keep(selector *manifest.Selector, l Listing, d *platforms.Device) map[string]string {
	search, changes := &search{selector, l, l.Devices()}, map[string]string{}
	for _, part := range selector.Parts {
		setting := s.Setting(part.Variable, part.Key)
		texts := splitFields(setting.Value, part)
		for i, text := range texts {
			if !slices.Contains(search.narrow(part.Fields[i], text), d) {
				texts[i] = search.text(part.Fields[i], d)
			}
			search.left = search.narrow(part.Fields[i], texts[i])
		}
		if value := strings.Join(texts, ":"); value != setting.Value && setting.Variable != "" {
			changes[setting.Variable] = value
		}
	}
	if _, named := s.With(changes).Named(selector, l); len(named) == 0 || named[0] != d {
		return Write(selector, l, d)
	}
	return changes
}

// With returns the software as it is under changed variables.
func (s Chooser) With(changes map[string]string) Chooser {
	before := s.Getenv
	s.Getenv = func(name string) string {
		if value, changed := changes[name]; changed {
			return value
		}
		return before(name)
	}
	return s
}

// Steerable reports whether a launch has a variable with which to give the software a device.
func (s Chooser) Steerable() bool {
	return slices.ContainsFunc(s.Profile.Software.Selectors, func(selector manifest.Selector) bool {
		return selector.Set != manifest.SetNever && selector.Parts[0].Variable != ""
	})
}
