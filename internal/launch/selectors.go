package launch

import (
	"maps"
	"runtime"
	"slices"
	"strconv"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// The variables that tell any program of the device.
const (
	deviceVariable        = probe.DeviceVariable
	platformIndexVariable = "CLRESOLVE_PLATFORM_INDEX"
	deviceIndexVariable   = "CLRESOLVE_DEVICE_INDEX"
)

// present returns the software that is known to be in the launch and to have OpenCL.
func (r Request) present() (list []selection.Chooser) {
	for _, s := range r.Software {
		isListed := slices.ContainsFunc(list, func(other selection.Chooser) bool { return other.Profile.Name == s.Profile.Name })
		if !isListed && s.Missing() == nil && s.PlainBuild(runtime.GOOS) == nil {
			list = append(list, s.Chooser())
		}
	}
	return list
}

// possible returns all the software whose variables a launch looks after, as a program may start any other.
func (r Request) possible() (list []selection.Chooser) {
	for _, profile := range profiles.All() {
		s := selection.Chooser{Profile: profile, Getenv: r.Target.Variables.Get}
		if s.Steerable() {
			s.Settings = selection.ReadSettings(profile.Software.Settings)
		}
		list = append(list, s)
	}
	for _, s := range r.present() {
		s.Versions = nil // A launch mends a selector that one release would refuse.
		list = append(list, s)
	}
	return list
}

// clearedSelectors removes every selector.
func clearedSelectors(software []selection.Chooser) map[string]string {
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

func offSwitches(software []selection.Chooser) map[string]string {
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
func chosenSelectors(software []selection.Chooser, shown selection.Listing, d *platforms.Device) map[string]string {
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
func automaticSelectors(software []selection.Chooser, plain, shown selection.Listing, d *platforms.Device) map[string]string {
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

// dropLossySelectors removes a selector that would only restrict its software: d is the first device, which it takes anyway,
// but another has an optional feature that d lacks. With no selector, sasmodels uses a second device for doubles.
func dropLossySelectors(variables map[string]string, software []selection.Chooser, shown selection.Listing, d *platforms.Device) {
	devices := shown.Devices()
	if d == nil || devices[0] != d {
		return
	}
	lost := func(optional manifest.OptionalNeed) bool {
		return !d.Meets(optional.OpenCL).OK() && slices.ContainsFunc(devices, func(other *platforms.Device) bool { return other.Meets(optional.OpenCL).OK() })
	}
	for _, s := range software {
		if slices.ContainsFunc(s.Profile.Software.Optional, lost) {
			for name := range clearedSelectors([]selection.Chooser{s}) {
				if s.Getenv(name) == "" {
					delete(variables, name)
				}
			}
		}
	}
}

// dropReservedSelectors removes a variable that two programs share, where one of them is in use and takes it only for a
// chosen device. SasView would save the value that is meant for sasmodels over its user's own choice.
func dropReservedSelectors(variables map[string]string, software, present []selection.Chooser) {
	configured := slices.DeleteFunc(slices.Clone(software), func(s selection.Chooser) bool { return s.Settings.Path == "" })
	for _, s := range slices.Concat(present, configured) {
		for _, selector := range s.Profile.Software.Selectors {
			for _, part := range selector.Parts {
				if selector.Set == manifest.SetChosen && s.Getenv(part.Variable) == "" {
					delete(variables, part.Variable)
				}
			}
		}
	}
}

// userDevice returns the device that a selector names in a listing, or nil if it is not set or names none.
func userDevice(s selection.Chooser, selector *manifest.Selector, l selection.Listing) *platforms.Device {
	if given, named := s.Named(selector, l); given != nil && len(named) > 0 {
		return named[0]
	}
	return nil
}

// userDevices returns the devices that the user's own selectors name.
func userDevices(software []selection.Chooser, plain selection.Listing) (devices []*platforms.Device) {
	for _, s := range software {
		for _, selector := range s.Profile.Software.Selectors {
			if d := userDevice(s, &selector, plain); d != nil {
				devices = append(devices, d)
			}
		}
	}
	return devices
}

// mayTakeAnother returns the names of the software that might take another device than the chosen one.
func mayTakeAnother(software []selection.Chooser, variables map[string]string, shown selection.Listing, d *platforms.Device) (names []string) {
	for _, s := range software {
		pick := s.With(variables).Takes(shown)
		if len(shown.Devices()) > 1 && (!s.Steerable() || len(pick.Devices) > 0 && pick.Device() != d || pick.Stale != nil) {
			names = append(names, s.Profile.Name)
		}
	}
	return names
}

// joinsVendors reports whether some software would turn the private vendors folder into a list that no loader reads.
func (r Request) joinsVendors() bool {
	return slices.ContainsFunc(r.Software, (*app.Software).JoinsVendors)
}
