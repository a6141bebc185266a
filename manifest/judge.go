package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
)

// Offer is what one device offers, in the terms of [Needs]. A zero value means that the fact is unknown.
// Package platforms makes one from a device.
type Offer struct {
	Types   []DeviceType
	Version APIVersion
	// HasExtension and HasFeature report whether the device has one, and whether that is known. They must be set.
	HasExtension, HasFeature func(name string) (has, known bool)
	// Switchable are the extensions and features that environment variables of the driver can turn on.
	Switchable                      []string
	Memory, Allocation, LocalMemory Size
	WorkGroup                       int64
	// KernelFault describes a kernel's known failure, as a clause to follow the device's name, or returns "". It may be
	// nil.
	KernelFault func(*Kernel) string
	// These are what a Deny is matched against.
	Platform, Vendor, Name, VersionText, DriverVersion string
}

// Shortfall is one need that a device fails, or cannot be judged on.
type Shortfall struct {
	Need Need
	// Text follows the device's name in a sentence: "has no double precision".
	Text string
}

// Fit is how a device's capabilities compare with some needs. It says nothing of the device's health.
type Fit struct {
	Unmet   []Shortfall
	Unknown []Shortfall
	// Switched is whether some need is met only by a capability in Offer.Switchable.
	Switched bool
}

// OK reports whether every need is known to be met.
func (f Fit) OK() bool { return len(f.Unmet) == 0 && len(f.Unknown) == 0 }

func (f *Fit) unmet(need Need, text string) {
	f.Unmet = append(f.Unmet, Shortfall{Need: need, Text: text})
}

func (f *Fit) unknown(need Need, text string) {
	f.Unknown = append(f.Unknown, Shortfall{Need: need, Text: text})
}

// Judge compares an offer with every need but the one on the loader.
func (n *Needs) Judge(o *Offer) Fit {
	var fit Fit
	for _, key := range needKeys {
		if key.judge != nil {
			key.judge(n, o, &fit)
		}
	}
	return fit
}

func judgeType(n *Needs, o *Offer, fit *Fit) {
	wanted := n.Types()
	switch {
	case len(o.Types) == 0:
		if len(wanted) < len(knownTypes) {
			fit.unknown("device", "is of an unknown type")
		}
	case !slices.ContainsFunc(o.Types, func(t DeviceType) bool { return slices.Contains(wanted, t) }):
		fit.unmet("device", fmt.Sprintf("is %s, not %s", o.Types[0].Noun(), wordlist.Join(typeNouns(wanted), "or")))
	}
}

func judgeVersion(n *Needs, o *Offer, fit *Fit) {
	switch {
	case n.Version.IsZero():
	case o.Version.IsZero():
		fit.unknown(NeedVersion, "has an unknown OpenCL version")
	case n.Version.ContainsAPI(o.Version):
		if o.Version.Major >= 3 && n.Implies20() {
			o.judgeNames(fit, NeedVersion, Features20(), o.HasFeature, func(names string) (string, string) {
				return fmt.Sprintf("is OpenCL %s but lacks features that 2.0 guarantees (%s)", o.Version, names),
					fmt.Sprintf("is OpenCL %s, which may or may not include the features of 2.0", o.Version)
			})
		}
	case o.Version.Compare(n.Version.OldestAPI()) < 0:
		fit.unmet(NeedVersion, "offers only OpenCL "+o.Version.String())
	default:
		fit.unmet(NeedVersion, fmt.Sprintf("is OpenCL %s, outside %s", o.Version, n.Version))
	}
}

func judgeDouble(n *Needs, o *Offer, fit *Fit) {
	if !n.WantsDouble() {
		return
	}
	o.judgeNames(fit, NeedDouble, []string{"cl_khr_fp64"}, o.HasExtension, func(string) (unmet, unknown string) {
		unmet = "has no double precision"
		for _, partial := range []string{"cl_amd_fp64", "cl_APPLE_fp64_basic_ops"} {
			if has, _ := o.HasExtension(partial); has {
				unmet = fmt.Sprintf("has only partial double precision (%s, not cl_khr_fp64)", partial)
			}
		}
		return unmet, "may or may not have double precision"
	})
}

func lacks(names string) (unmet, unknown string) {
	return "lacks " + names, "may or may not have " + names
}

// judgeNames adds at most one shortfall for a list of extensions or features.
func (o *Offer) judgeNames(fit *Fit, need Need, names []string, has func(string) (bool, bool),
	describe func(names string) (unmet, unknown string),
) {
	var lacking, unreported []string
	for _, name := range names {
		switch present, known := has(name); {
		case present:
		case slices.Contains(o.Switchable, name):
			fit.Switched = true
		case known:
			lacking = append(lacking, name)
		default:
			unreported = append(unreported, name)
		}
	}
	if len(lacking) > 0 {
		text, _ := describe(wordlist.Join(lacking, "and"))
		fit.unmet(need, text)
	} else if len(unreported) > 0 {
		_, text := describe(wordlist.Join(unreported, "and"))
		fit.unknown(need, text)
	}
}

// judgeAny judges by the best alternative: one that is met, then one that is met once the driver's variables are set,
// then one that may be met.
func judgeAny(n *Needs, o *Offer, fit *Fit) {
	var switched bool
	var unmet, unknown []string
	for i := range n.Any {
		switch own := n.Any[i].Judge(o); {
		case own.OK() && !own.Switched:
			return
		case own.OK():
			switched = true
		case len(own.Unmet) == 0:
			unknown = append(unknown, own.Unknown[0].Text)
		default:
			unmet = append(unmet, own.Unmet[0].Text)
		}
	}
	switch {
	case switched:
		fit.Switched = true
	case unknown != nil:
		fit.unknown("any", wordlist.Join(slices.Compact(unknown), "and"))
	case unmet != nil:
		fit.unmet("any", wordlist.Join(slices.Compact(unmet), "and"))
	}
}

func judgeDeny(n *Needs, o *Offer, fit *Fit) {
	for _, deny := range n.Deny {
		switch matches, known := deny.matches(o); {
		case !matches:
		case known:
			fit.unmet(NeedDeny, fmt.Sprintf("is ruled out (%s)", cmp.Or(deny.Reason, "no reason given")))
		default:
			fit.unknown(NeedDeny, fmt.Sprintf("may be ruled out (%s)", cmp.Or(deny.Reason, "no reason given")))
		}
	}
}

// matches reports whether no known fact contradicts the entry, and whether every fact that it asks about is known.
func (d Deny) matches(o *Offer) (matches, known bool) {
	known = true
	for _, key := range [][2]string{{d.Platform, o.Platform}, {d.Vendor, o.Vendor}, {d.Name, o.Name}, {d.Version, o.VersionText}} {
		switch part, value := key[0], key[1]; {
		case part == "":
		case value == "":
			known = false
		case !strings.Contains(strings.ToLower(value), strings.ToLower(part)):
			return false, true
		}
	}
	switch {
	case d.Driver.IsZero():
		return true, known
	case VersionNumbers(o.DriverVersion) == nil:
		return true, false
	}
	return d.Driver.Contains(o.DriverVersion), known
}
