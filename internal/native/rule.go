package native

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
)

const (
	// showVariable is ORDINAL[,BUS];LIBRARY, or showNone.
	showVariable = "CLRESOLVE_SHOW"
	showNone     = "none"
	// hideVariable is a list of libraries.
	hideVariable = "CLRESOLVE_HIDE"
)

// Rule tells the filter what to hide. The zero value hides nothing.
type Rule struct {
	// Exclusive hides every device but Device, or every one if that has no driver.
	Exclusive bool
	Device    Device
	// Hidden holds the drivers that a loader on Windows must not even open.
	Hidden []string
}

// Device is one of a driver's devices.
type Device struct {
	Driver string
	// Ordinal counts from 0, through all the driver's platforms.
	Ordinal int
	// Bus is its PCI bus in hexadecimal, or "". It finds the card again after a scheduler's mask has renumbered it.
	Bus string
}

// BusOf returns the Bus of a PCI address such as 0000:01:00.0, which may be "".
func BusOf(address string) string {
	if parts := strings.Split(address, ":"); len(parts) == 3 {
		return parts[1]
	}
	return ""
}

// Among returns the index of the device among the PCI addresses of all its driver's, or -1. The filter picks the same.
func (d Device) Among(addresses []string) int {
	found := -1
	for i, address := range addresses {
		if d.Bus == "" && i == d.Ordinal || d.Bus != "" && BusOf(address) == d.Bus && (found < 0 || i == d.Ordinal) {
			found = i
		}
	}
	return found
}

// IsZero reports whether the rule hides nothing.
func (r Rule) IsZero() bool { return !r.Exclusive && len(r.Hidden) == 0 }

// Variables returns the rule as the filter reads it. An empty value means that the variable must be removed.
func (r Rule) Variables() map[string]string {
	var show string
	if d := r.Device; r.Exclusive && d.Driver != "" {
		show = strings.TrimSuffix(strconv.Itoa(d.Ordinal)+","+d.Bus, ",") + ";" + d.Driver
	} else if r.Exclusive {
		show = showNone
	}
	return map[string]string{showVariable: show, hideVariable: strings.Join(r.Hidden, string(filepath.ListSeparator))}
}

// RuleIn returns the rule that the variables hold.
func RuleIn(env environ.Env) Rule {
	r := Rule{Exclusive: env.Get(showVariable) != "", Hidden: filepath.SplitList(env.Get(hideVariable))}
	if numbers, driver, found := strings.Cut(env.Get(showVariable), ";"); found {
		ordinal, bus, _ := strings.Cut(numbers, ",")
		r.Device = Device{Driver: driver, Bus: bus}
		r.Device.Ordinal, _ = strconv.Atoi(ordinal)
	}
	return r
}

// Shown returns the driver and the ordinal of the device that the variables name. The driver is "" if they name none.
func Shown(env environ.Env) (driver string, ordinal int) {
	d := RuleIn(env).Device
	return d.Driver, d.Ordinal
}
