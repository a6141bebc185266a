package selection

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Chooser is a profile with the user's variables and settings.
type Chooser struct {
	// Profile must have its software block and its needs.
	Profile  *manifest.Manifest
	Getenv   func(string) string
	Settings SettingsFile
	// Versions holds the installed versions of this software and of what it calls OpenCL through, by name.
	Versions map[string]*semver.Version
}

// Pick is what some software does when it looks for a device.
type Pick struct {
	// Devices holds the one that it takes, or several if it cannot be told which, or none.
	// With All, it uses every one of them.
	Devices []*platforms.Device
	All     bool
	// By is the selector that decided, if one did.
	By []Setting
	// Stale is a selector that names no device, and Off holds the switches that keep it from devices that fit.
	Stale, Off []Setting
}

// Device returns the one device that it is known to take, or nil.
func (p Pick) Device() *platforms.Device {
	if len(p.Devices) != 1 {
		return nil
	}
	return p.Devices[0]
}

// Setting returns the value of a variable or a key, whichever counts. Either name may be empty.
func (s Chooser) Setting(variable, key string) Setting {
	var fromVariable, fromFile Setting
	foreign := !profiles.IsBuiltIn(s.Profile)
	if variable != "" {
		value := s.Getenv(variable)
		fromVariable = Setting{Variable: variable, Value: value, Private: foreign && !isDeviceNumber(variable, value)}
	}
	if key != "" {
		fromFile = Setting{Key: key, File: s.Settings.Path, Value: s.Settings.value(key), Private: foreign}
	}
	if fromFile.Value != "" && (fromVariable.Value == "" || s.Profile.Software.Settings.Overrules) {
		return fromFile
	}
	return fromVariable
}

// Takes foretells the software's choice from a listing.
func (s Chooser) Takes(l Listing) (pick Pick) {
	rules := s.Profile.Software
	for _, off := range rules.Off {
		if setting, isOn := s.switched(off, nil); isOn {
			return Pick{Off: []Setting{setting}}
		}
	}
	allowed := where(l.Devices(), func(d *platforms.Device) bool {
		unfit := len(d.Meets(s.Profile.OpenCL).Unmet) > 0
		for _, off := range rules.Off {
			if setting, isOn := s.switched(off, d); isOn {
				if !unfit && !slices.Contains(pick.Off, setting) {
					pick.Off = append(pick.Off, setting)
				}
				return false
			}
		}
		return !unfit || !rules.SkipsUnfit
	})
	// Check every selector, even after one has picked a device, as any that names no device stops the software.
	// For example, sasmodels opens the device in PYOPENCL_CTX before the one in SAS_OPENCL.
	for i := range rules.Selectors {
		switch given, named := s.Named(&rules.Selectors[i], l); {
		case given == nil:
		case len(named) == 0 && len(l.Devices()) > 0:
			return Pick{Stale: given}
		case pick.By == nil:
			named = where(named, func(d *platforms.Device) bool { return slices.Contains(allowed, d) })
			pick.By, pick.Devices = given, named[:min(1, len(named))]
		}
	}
	if pick.By == nil {
		pick.Devices, pick.All = byItself(rules.Takes, l, allowed)
	}
	return pick
}

// switched reports whether an off switch keeps the software from a device or, with nil, from all.
func (s Chooser) switched(off manifest.OffSwitch, d *platforms.Device) (Setting, bool) {
	if forOneDevice := off.Type != "" || strings.Contains(off.Key, "{"); forOneDevice != (d != nil) {
		return Setting{}, false
	}
	if d != nil {
		if off.Type != "" && d.Type() != off.Type {
			return Setting{}, false
		}
		off.Key = strings.NewReplacer("{platform}", lettersAndDigits(d.Platform), "{device}", lettersAndDigits(d.Name)).Replace(off.Key)
	}
	setting := s.Setting(off.Variable, off.Key)
	if setting.Value == "" {
		return setting, false
	}
	matches, _ := regexp.MatchString("^(?i:"+off.Matches+")$", setting.Value) // The manifest's reader has compiled it.
	return setting, matches
}

func lettersAndDigits(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "")
}

// Named returns the parts of a selector that the user has set, and the devices that it then allows.
func (s Chooser) Named(selector *manifest.Selector, l Listing) (given []Setting, named []*platforms.Device) {
	search := &search{selector, l, l.Devices()}
	for _, part := range selector.Parts {
		setting := s.Setting(part.Variable, part.Key)
		if slices.ContainsFunc(selector.Automatic, func(word string) bool { return strings.EqualFold(word, setting.Value) }) {
			return nil, nil
		} else if setting.Value != "" {
			given = append(given, setting)
		}
		for i, text := range splitFields(cmp.Or(setting.Value, part.Default), part) {
			if part.Fields[i] == manifest.FieldDevice && len(search.left) == 1 && s.isAmong(selector.LoneDevice) {
				search.left = nil
			}
			if _, err := strconv.ParseUint(text, 10, 32); err != nil && s.isAmong(selector.NumbersOnly) {
				text = "0"
			}
			search.left = search.narrow(part.Fields[i], text)
		}
	}
	return given, search.left
}

// splitFields leaves surplus colons in the last field, where they then match nothing.
func splitFields(value string, part manifest.SelectorPart) []string {
	if value == "" {
		return nil
	}
	return strings.SplitN(value, ":", len(part.Fields))
}

// isAmong reports whether an installed version lies in the range for its name.
func (s Chooser) isAmong(ranges map[string]manifest.Range) bool {
	for name, versions := range ranges {
		if version := s.Versions[name]; version != nil && versions.Contains(version) {
			return true
		}
	}
	return false
}

// byItself applies the rules by which software chooses when nothing tells it to.
func byItself(rules []manifest.DeviceRule, l Listing, allowed []*platforms.Device) (devices []*platforms.Device, all bool) {
	if rules == nil {
		return allowed, false
	}
	for _, rule := range rules {
		matching := where(allowed, func(d *platforms.Device) bool {
			index := l.platformIndex(d)
			return (rule.Type == "" || slices.Contains(d.Types, rule.Type)) && (!rule.FirstPlatform || index == 0) &&
				(rule.NameLacks == "" || !strings.Contains(d.Name, rule.NameLacks)) &&
				(rule.Vendors == nil || slices.ContainsFunc(rule.Vendors, func(v string) bool { return strings.Contains(l[index].Vendor, v) }))
		})
		if len(matching) > 0 {
			return best(rule.By, matching), rule.By == manifest.ByAll
		}
	}
	return nil, false
}

// best returns the one device that a rule picks, or all that it might.
func best(by manifest.By, devices []*platforms.Device) []*platforms.Device {
	switch by {
	case manifest.ByAny, manifest.ByAll:
		return devices
	case manifest.ByLast:
		return devices[len(devices)-1:]
	case manifest.ByMemory:
		return greatest(devices, func(d *platforms.Device) int64 { return int64(d.Memory) })
	case manifest.BySpeed:
		// Each program weighs the compute units of different GPUs in its own way.
		first := devices[0]
		if slices.ContainsFunc(devices, func(d *platforms.Device) bool {
			return d.Type() != first.Type() || d.Type() != manifest.CPU && d.Name != first.Name
		}) {
			return devices
		}
		return greatest(devices, func(d *platforms.Device) int64 { return d.ComputeUnits * d.Clock })
	}
	return devices[:1]
}

// greatest returns the devices with the greatest measure, and those whose measure is unknown.
func greatest(devices []*platforms.Device, measure func(*platforms.Device) int64) []*platforms.Device {
	top := measure(slices.MaxFunc(devices, func(a, b *platforms.Device) int { return cmp.Compare(measure(a), measure(b)) }))
	return where(devices, func(d *platforms.Device) bool { return measure(d) == top || measure(d) == 0 })
}
