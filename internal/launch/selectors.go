package launch

import (
	"maps"
	"slices"
	"strconv"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// The variables that tell any program of the device.
const (
	deviceVariable        = "CLRESOLVE_DEVICE"
	platformIndexVariable = "CLRESOLVE_PLATFORM_INDEX"
	deviceIndexVariable   = "CLRESOLVE_DEVICE_INDEX"
)

// present returns the software that is known to be in the launch, with the user's variables and settings.
func (r Request) present() (list []selection.Software) {
	versions := map[string]*semver.Version{}
	for _, profile := range r.Software {
		versions[profile.Name] = profile.Version
		list = append(list, selection.Software{
			Profile: profile, Getenv: environ.Env(r.Probe.Env).Get, Settings: selection.ReadSettings(profile.Software.Settings), Versions: versions,
		})
	}
	return list
}

// possible returns all the software whose variables a launch looks after, as a program may start any other.
func (r Request) possible() (list []selection.Software) {
	for _, profile := range slices.Concat(profiles.All(), r.Software) {
		s := selection.Software{Profile: profile, Getenv: environ.Env(r.Probe.Env).Get}
		if s.Steerable() {
			s.Settings = selection.ReadSettings(profile.Software.Settings)
		}
		list = append(list, s)
	}
	return list
}

// clearedSelectors removes every selector.
func clearedSelectors(software []selection.Software) map[string]string {
	variables := map[string]string{}
	for _, s := range software {
		for _, selector := range s.Profile.Software.Selectors {
			for _, part := range selector.Parts {
				variables[part.Variable] = ""
			}
			for name := range selector.Enforce {
				variables[name] = ""
			}
		}
	}
	delete(variables, "") // From the parts that are settings only.
	return variables
}

func offSwitches(software []selection.Software) map[string]string {
	variables := clearedSelectors(software)
	variables[deviceVariable], variables[platformIndexVariable], variables[deviceIndexVariable] = resolver.ChoiceNone, "", ""
	for _, s := range software {
		for _, off := range s.Profile.Software.Off {
			if off.Variable != "" && off.Value != "" {
				variables[off.Variable] = off.Value
			}
		}
	}
	return variables
}

func ownSelectors(d *platforms.Device, at probe.Position) map[string]string {
	return map[string]string{deviceVariable: d.ID, platformIndexVariable: strconv.Itoa(at.Platform), deviceIndexVariable: strconv.Itoa(at.Device)}
}

// chosenSelectors names the user's choice of device in each program's terms, over any selector that is set.
func chosenSelectors(software []selection.Software, shown selection.Listing, d *platforms.Device) map[string]string {
	variables := clearedSelectors(software)
	for _, s := range software {
		for _, selector := range s.Profile.Software.Selectors {
			if selector.Set != manifest.SetNever {
				maps.Copy(variables, selection.Write(&selector, shown, d))
				maps.Copy(variables, selector.Enforce)
			}
		}
	}
	return variables
}

// automaticSelectors names a device, which may be nil, to each program whose selectors the user has left alone.
// A selector that is set goes on naming the device that it names in the plain listing.
func automaticSelectors(software []selection.Software, plain, shown selection.Listing, d *platforms.Device) map[string]string {
	variables := map[string]string{}
	for _, s := range software {
		selectors := s.Profile.Software.Selectors
		isSet := slices.ContainsFunc(selectors, func(selector manifest.Selector) bool {
			return slices.ContainsFunc(selector.Parts, func(part manifest.SelectorPart) bool { return s.Setting(part.Variable, part.Key).Value != "" })
		})
		for _, selector := range selectors {
			if named := userDevice(s, &selector, plain); named != nil && slices.Contains(shown.Devices(), named) {
				maps.Copy(variables, s.Keep(&selector, shown, named))
			} else if !isSet && d != nil && selector.Set != manifest.SetChosen && selector.Set != manifest.SetNever {
				maps.Copy(variables, selection.Write(&selector, shown, d))
			}
		}
	}
	return variables
}

// dropLossySelectors drops the selectors that name the first device to software for which that is a loss. Left to itself,
// sasmodels keeps a second device for the models that need doubles.
func dropLossySelectors(variables map[string]string, software []selection.Software, shown selection.Listing, d *platforms.Device) {
	devices := shown.Devices()
	if d == nil || devices[0] != d {
		return
	}
	lost := func(optional manifest.OptionalNeed) bool {
		return !d.Meets(optional.OpenCL).OK() && slices.ContainsFunc(devices, func(other *platforms.Device) bool { return other.Meets(optional.OpenCL).OK() })
	}
	for _, s := range software {
		if slices.ContainsFunc(s.Profile.Software.Optional, lost) {
			for name := range clearedSelectors([]selection.Software{s}) {
				if s.Getenv(name) == "" {
					delete(variables, name)
				}
			}
		}
	}
}

// userDevice returns the device that a selector names in a listing, or nil if it is not set or names none.
func userDevice(s selection.Software, selector *manifest.Selector, l selection.Listing) *platforms.Device {
	if given, named := s.Named(selector, l); given != nil && len(named) > 0 {
		return named[0]
	}
	return nil
}

// userDevices returns the devices that the user's own selectors name.
func userDevices(software []selection.Software, plain selection.Listing) (devices []*platforms.Device) {
	for _, s := range software {
		for _, selector := range s.Profile.Software.Selectors {
			if d := userDevice(s, &selector, plain); d != nil {
				devices = append(devices, d)
			}
		}
	}
	return devices
}

// straying returns the names of the software that might take another device than the chosen one.
func straying(software []selection.Software, variables map[string]string, shown selection.Listing, d *platforms.Device) (names []string) {
	for _, s := range software {
		pick := s.With(variables).Takes(shown)
		if len(shown.Devices()) > 1 && (!s.Steerable() || len(pick.Devices) > 0 && pick.Device() != d || pick.Stale != nil) {
			names = append(names, s.Profile.Name)
		}
	}
	return names
}

// joinsVendors reports whether some software would turn the private vendors folder into a list that no loader reads.
func joinsVendors(software []*manifest.Manifest) bool {
	return slices.ContainsFunc(software, func(profile *manifest.Manifest) bool {
		versions := profile.Software.Loader.JoinsVendors
		return !versions.IsZero() && profile.Version != nil && versions.Contains(profile.Version)
	})
}
