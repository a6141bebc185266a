package resolver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// fit is how the machine's OpenCL compares with one set of needs. Thousands of releases share a few of these.
type fit struct {
	// check is that of the best device.
	check
	needs   *manifest.Needs
	options []option
	// distance is how many needs the closest device fails.
	distance int
	// evidence says why each other device is no option.
	evidence []string
	// denied names the devices that are ruled out by a deny entry and nothing else.
	denied []string
	// kernelFailures covers the devices that are ruled out by a kernel and nothing else.
	kernelFailures []kernelFailure
	report         *diagnose.Report
}

// option is a device that meets some needs.
type option struct {
	device *platforms.Device
	// virtual marks the device that a driver package promises.
	virtual  bool
	knownBad bool
	needsRun bool
	loader   check
}

// unusable is the distance of a device that does not work, which is further than any list of needs.
const unusable = 100

func (j *judge) fit(needs *manifest.Needs) *fit {
	key := keyOf(needs)
	if f := j.fits[key]; f != nil {
		return f
	}
	f := &fit{needs: needs, check: check{grade: refused, text: "needs " + needs.String()}, distance: unusable}
	for i := range j.machine.Devices {
		if d := &j.machine.Devices[i]; !j.pinned() || d.ID == j.choice {
			j.addDevice(f, d)
		}
	}
	if j.runtime != nil && j.runtime.device != nil {
		j.addDevice(f, j.runtime.device)
	}
	if f.grade == refused && f.distance > 0 && f.kernelFailures != nil {
		f.text = kernelsText(f.kernelFailures)
	}
	if f.grade == refused && f.distance > 0 && f.denied != nil {
		f.text += ", and rules out " + wordlist.Join(f.denied, "and")
	}
	if j.pinned() && f.grade == refused && f.distance > 0 {
		f.text += ", and the chosen device " + j.choice + " does not qualify"
		f.fix = "choose another device, or let clresolve choose with `clresolve use auto`"
	}
	j.fits[key] = f
	return f
}

// needsKey identifies a set of needs. It holds their JSON, so that a new field is included automatically.
type needsKey struct {
	stored string
	// implies20 depends on which block stated what, which merged needs do not store.
	implies20 bool
}

func keyOf(needs *manifest.Needs) needsKey {
	stored, _ := needs.MarshalJSON() // Needs hold nothing that JSON cannot.
	for i := range needs.Kernels {
		stored = append(stored, needs.Kernels[i].Digest()...) // Their text is stored beside the needs.
	}
	return needsKey{string(stored), needs.Implies20()}
}

// addDevice adds a device to a fit: as an option if it meets the needs, and otherwise as evidence.
func (j *judge) addDevice(f *fit, d *platforms.Device) {
	virtual := j.runtime != nil && d == j.runtime.device
	reject := func(text string) {
		if virtual {
			f.evidence = append(f.evidence, fmt.Sprintf("The device of %s %s.", d.Name, text))
		} else {
			f.evidence = append(f.evidence, fmt.Sprintf("%s (%s) %s.", d.Name, d.ID, text))
		}
	}
	switch {
	case d.Simulator() && !j.pinned():
		reject("is a simulator, which is taken only through `clresolve use`")
		return
	case !d.Usable():
		reject("cannot run kernels")
		return
	}
	meets := d.Meets(f.needs)
	f.distance = min(f.distance, len(meets.Unmet))
	if len(meets.Unmet) > 0 {
		reject(shortfalls(meets.Unmet))
		if len(meets.Unmet) == 1 && meets.Unmet[0].Need == manifest.NeedKernels {
			f.kernelFailures = append(f.kernelFailures, failedKernel(f.needs, d))
		}
		otherUnmet := slices.ContainsFunc(meets.Unmet, func(s manifest.Shortfall) bool { return s.Need != manifest.NeedDeny })
		if !otherUnmet && !virtual && !slices.Contains(f.denied, d.Name) {
			f.denied = append(f.denied, d.Name)
		}
		return
	}
	result := j.checkLoader(f.needs.Loader, d)
	// What a driver package cannot promise, such as memory, is judged once it is installed.
	if len(meets.Unknown) > 0 && !virtual {
		reject(shortfalls(meets.Unknown))
		result = check{doubtful, "needs " + f.needs.String() + ", and the facts do not say whether there is one", fixProbe}.and(result)
	}
	if result.grade <= f.grade {
		f.check = result
	}
	if result.grade <= assumed {
		f.options = append(f.options, option{
			device: d, virtual: virtual, loader: result,
			knownBad: !virtual && j.knownBad(d),
			needsRun: virtual || meets.Switched || !j.machine.Sees(d, f.needs),
		})
	}
}

func shortfalls(list []manifest.Shortfall) string {
	texts := make([]string, len(list))
	for i, s := range list {
		texts[i] = s.Text
	}
	return strings.Join(texts, ", and ")
}

func (j *judge) knownBad(d *platforms.Device) bool {
	bad, ok := j.bad[d]
	if !ok {
		bad = diagnose.KnownBad(j.machine, d)
		j.bad[d] = bad
	}
	return bad
}

// explain diagnoses the machine for a fit's needs, once. The caller must not change the result.
func (j *judge) explain(f *fit) *diagnose.Report {
	if f.report == nil {
		report := diagnose.Explain(j.machine, f.needs)
		f.report = &report
	}
	return f.report
}
