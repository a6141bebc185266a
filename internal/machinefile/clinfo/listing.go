package clinfo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Placeholder names for what a partial text implies but does not show.
const (
	unshownDevice   = "Device not shown in the text"
	unnamedDevice   = "Unnamed device"
	unnamedPlatform = "Unnamed platform"
)

// record holds the fields of one platform, device or loader.
type record map[property]field

func (r record) has(p property) bool {
	_, found := r[p]
	return found
}

// text returns a property's value, or "" where clinfo printed a failed query or "(n/a)".
func (r record) text(p property) string {
	value := r[p].value
	if strings.HasPrefix(value, "<") || value == "(n/a)" {
		return ""
	}
	return value
}

// section is a platform and its devices.
type section struct {
	record
	// announced is the number of devices that the text gives, if it does.
	announced *int
	devices   []record
}

// listing is one run of clinfo, in the terms that all layouts share.
type listing struct {
	// announced is the number of platforms that the text gives, if it does.
	announced *int
	platforms []*section
	// described counts the platforms whose properties have been read, and opened those whose device lists have begun.
	described, opened int
	// section is the platform whose devices are being listed.
	section *section
	loader  record
	// noLoader is the dynamic linker's complaint, if clinfo could not start.
	noLoader string
}

func (l *listing) platformAt(index int) *section {
	for len(l.platforms) <= index {
		l.platforms = append(l.platforms, &section{record: record{}})
	}
	return l.platforms[index]
}

// setPlatform describes a platform: the next one, if the last already has that property.
func (l *listing) setPlatform(f field) {
	if l.described == 0 || l.platforms[l.described-1].has(f.property) {
		l.described++
	}
	l.platformAt(l.described - 1).record[f.property] = f
}

// openSection starts the devices of the next platform of that name. Two platforms may share a name.
func (l *listing) openSection(name string) {
	ahead := l.platforms[l.opened:min(len(l.platforms), l.opened+maxDevices)]
	index := slices.IndexFunc(ahead, func(s *section) bool { return !s.has(platformName) || s.record[platformName].value == name })
	if index < 0 {
		index = len(ahead)
	}
	l.section = l.platformAt(l.opened + index)
	l.section.record[platformName] = field{value: name}
	l.opened += index + 1
}

func (l *listing) currentSection() *section {
	if l.section == nil {
		l.section = l.platformAt(0)
		l.opened = 1
	}
	return l.section
}

// currentDevice returns the device being described, or nil.
func (l *listing) currentDevice() record {
	if l.section == nil || len(l.section.devices) == 0 {
		return nil
	}
	return l.section.devices[len(l.section.devices)-1]
}

func (l *listing) setDevice(f field, opens bool) {
	s := l.currentSection()
	if opens || len(s.devices) == 0 {
		s.devices = append(s.devices, record{})
	}
	if device := l.currentDevice(); !device.has(f.property) {
		device[f.property] = f
	}
}

// failKernel notes that the device being described, if there is one, could not build clinfo's kernel.
func (l *listing) failKernel(f field) {
	if device := l.currentDevice(); device != nil {
		device[kernelTest] = f
	}
}

func (l *listing) setLoader(f field) {
	if l.loader == nil {
		l.loader = record{}
	}
	l.loader[f.property] = f
}

// machine converts the listing. With crashed set, a short listing is complete and not a truncated paste.
func (l *listing) machine(crashed bool) (*platforms.Machine, error) {
	m := &platforms.Machine{Schema: platforms.SchemaVersion, Source: platforms.SourceClinfo, Loader: l.describeLoader()}
	if l.announced != nil && *l.announced > 0 {
		l.platformAt(min(*l.announced, maxDevices+1) - 1)
	}
	// Only the end of a text goes missing, so a platform before the last one with devices showed all of its own.
	reached, devices := 0, 0
	for i, s := range l.platforms {
		if s.announced != nil || len(s.devices) > 0 {
			reached = i + 1
		}
		devices += min(s.count(), maxDevices+1)
	}
	if max(devices, len(l.platforms)) > maxDevices {
		return nil, manifest.Errorf(manifest.CodeUsage, "the text lists more than %d platforms or devices", maxDevices)
	}
	if devices == 0 && !crashed && (reached < len(l.platforms) || reached == 0 && l.announced == nil) {
		return nil, manifest.Errorf(manifest.CodeNeedUnknown,
			"the text lists no device: it was cut short or filtered, or a driver crashed or hung").
			WithFix(saveAgain, manifest.Command{Text: "clinfo > machine.txt"})
	}
	for i, s := range l.platforms {
		platform := platforms.Platform{
			Name: cmp.Or(s.text(platformName), unnamedPlatform), Vendor: s.text(platformVendor), Version: s.text(platformVersion),
			Devices: s.count(), Visible: true,
		}
		if i >= reached && !crashed && (l.announced != nil || s.has(platformVersion)) {
			platform.Devices = 1 // It may have one, so no need may be called unmet.
		}
		m.Platforms = append(m.Platforms, platform)
		for n := range platform.Devices {
			device := platforms.Device{Name: unshownDevice}
			if n < len(s.devices) {
				device = describeDevice(s.devices[n])
				inferSystem(m, s.devices[n].text(deviceVersion))
			}
			device.Platform, device.PlatformVersion, device.Visible = s.text(platformName), platform.Version, true
			m.Devices = append(m.Devices, device)
		}
		inferSystem(m, platform.Version)
	}
	m.Identify()
	inferSystemFromFamilies(m)
	return m, nil
}

func (s *section) count() int {
	if s.announced == nil {
		return len(s.devices)
	}
	return max(*s.announced, len(s.devices))
}

func (l *listing) describeLoader() platforms.Loader {
	if l.noLoader != "" {
		return platforms.Loader{Outcome: platforms.Outcome{State: platforms.StateMissing, Detail: l.noLoader}}
	}
	// Prefer the version that clinfo detected from the loader's exports to the one that it declares.
	api, _ := manifest.ParseAPIVersion(cmp.Or(l.loader.text(loaderDetected), l.loader.text(loaderDeclared)))
	return platforms.Loader{
		Outcome: platforms.Outcome{State: platforms.StateOK},
		Name:    l.loader.text(loaderName), Vendor: l.loader.text(loaderVendor), Version: l.loader.text(loaderVersion), API: api,
	}
}

// inferSystem takes the system from the version texts of PoCL and of Intel's CPU runtime, which name what they
// were built for: "OpenCL 3.0 WINDOWS", "OpenCL 3.0 PoCL HSTR: cpu-x86_64-pc-linux-gnu-haswell".
func inferSystem(m *platforms.Machine, version string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(version), func(r rune) bool { return strings.ContainsRune(" ,-", r) }) {
		switch word {
		case "linux", "windows", "darwin":
			m.OS = cmp.Or(m.OS, word)
		case "x86_64":
			m.Arch = "amd64"
		case "aarch64":
			m.Arch = "arm64"
		}
	}
}

func inferSystemFromFamilies(m *platforms.Machine) {
	for _, platform := range m.Platforms {
		switch platform.Family {
		case platforms.FamilyApple:
			m.OS = "darwin"
		case platforms.FamilyOn12:
			m.OS = "windows"
		}
	}
}
