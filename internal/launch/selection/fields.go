package selection

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// search is a selector being applied to a listing, field by field.
type search struct {
	*manifest.Selector
	listing Listing
	// left holds the devices that the fields so far allow.
	left []*platforms.Device
}

func (s *search) holds(text, piece string) bool {
	if s.MatchCase {
		return strings.Contains(text, piece)
	}
	return strings.Contains(strings.ToLower(text), strings.ToLower(piece))
}

// narrow returns those of the devices left that a field's text allows.
func (s *search) narrow(field manifest.SelectorField, text string) []*platforms.Device {
	byName := func(name func(*platforms.Device) string) []*platforms.Device {
		return where(s.left, func(d *platforms.Device) bool { return s.holds(name(d), text) })
	}
	switch field {
	case manifest.FieldPlatform:
		index := s.platformNamed(text)
		return where(s.left, func(d *platforms.Device) bool { return s.listing.platformIndex(d) == index })
	case manifest.FieldDevice:
		text, _, _ = strings.Cut(text, ",") // Of several, the first gets the work.
		if index, ok := indexBelow(text, len(s.left)); ok {
			return s.left[index : index+1]
		}
		fallthrough
	case manifest.FieldDeviceName:
		return byName(func(d *platforms.Device) string { return d.Name })
	case manifest.FieldPlatformName:
		return byName(func(d *platforms.Device) string { return d.Platform })
	case manifest.FieldVendor:
		return byName(func(d *platforms.Device) string { return d.Vendor })
	case manifest.FieldType:
		return where(s.left, func(d *platforms.Device) bool { return text == "" || s.isOfType(d, text) })
	}
	ids := strings.Fields(text)
	if named := where(s.left, func(d *platforms.Device) bool { return slices.Contains(ids, plaidMLID(d, s.listing)) }); len(named) > 0 {
		return named
	}
	return where(s.left, func(d *platforms.Device) bool { return plaidMLID(d, s.listing) == "" })
}

// platformNamed follows pyopencl: a number if it is in range, and otherwise the last platform whose name holds the text.
func (s *search) platformNamed(text string) int {
	if index, ok := indexBelow(text, len(s.listing)); ok || text == "" {
		return index
	}
	for index, p := range slices.Backward(s.listing) {
		if s.holds(p.Name, text) {
			return index
		}
	}
	return -1
}

func indexBelow(text string, limit int) (int, bool) {
	index, err := strconv.Atoi(strings.TrimSpace(text))
	return index, err == nil && index >= 0 && index < limit
}

func (s *search) isOfType(d *platforms.Device, text string) bool {
	for given := range strings.SplitSeq(text, "|") {
		for _, t := range d.Types {
			if slices.ContainsFunc(s.typeWords(t), func(word string) bool { return strings.EqualFold(word, given) }) {
				return true
			}
		}
	}
	return false
}

func (s *search) typeWords(t manifest.DeviceType) []string {
	if s.Types == nil {
		return []string{strings.ToUpper(string(t))}
	}
	return s.Types[t]
}

// text returns what a field must say for the device, or "" if it has nothing to add.
func (s *search) text(field manifest.SelectorField, d *platforms.Device) string {
	switch field {
	case manifest.FieldPlatform:
		return strconv.Itoa(s.listing.platformIndex(d))
	case manifest.FieldDevice:
		return strconv.Itoa(max(0, slices.Index(s.left, d)))
	case manifest.FieldPlatformName:
		return d.Platform
	case manifest.FieldDeviceName:
		return d.Name
	case manifest.FieldType:
		if words := s.typeWords(d.Type()); len(words) > 0 {
			return words[0]
		}
	case manifest.FieldPlaidMLID:
		return plaidMLID(d, s.listing)
	}
	return ""
}

// plaidMLID follows PlaidML 0.x, which joins "OpenCL", a short vendor and the device's name, and numbers namesakes.
// It tidies some names first, in ways that are confirmed only for Intel's leading mark; other names get "".
func plaidMLID(d *platforms.Device, l Listing) string {
	vendor, name := "", d.Name
	switch {
	case strings.Contains(d.Vendor, "NVIDIA"):
		vendor = "NVIDIA"
	case strings.Contains(d.Vendor, "Intel"):
		vendor, name = "Intel", strings.TrimPrefix(name, "Intel(R) ")
	case d.Vendor == "AMD" || strings.Contains(d.Vendor, "Advanced Micro Devices"):
		vendor, name = "AMD", strings.TrimPrefix(name, "AMD ")
	}
	if vendor == "" || d.Type() != manifest.GPU || strings.ContainsAny(name, "()") || strings.Contains(name, vendor) {
		return ""
	}
	ordinal := slices.Index(where(l.Devices(), func(other *platforms.Device) bool { return other.Name == d.Name }), d)
	return strings.ToLower(strings.ReplaceAll(fmt.Sprintf("OpenCL %s %s.%d", vendor, name, ordinal), " ", "_"))
}
