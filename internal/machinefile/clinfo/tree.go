package clinfo

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	// The branches before "Device" are ASCII, box drawing, or whatever a code page made of that.
	treeLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[^A-Za-z])(Platform|Device)\s+#(\d{1,4}):\s+(.+)`)
	})
	rawTreeLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(\d{1,4})([.:]\d{1,4})?:\s+(.+)`) })
)

func named(p property, name string) field {
	return field{property: p, value: strings.TrimRight(strings.Join(strings.Fields(name), " "), "`")}
}

// addListed adds a platform from a list, which shows all of its devices and never counts them.
func (l *listing) addListed(name string) {
	l.setPlatform(named(platformName, name))
	l.section = l.platforms[len(l.platforms)-1]
	l.section.announced = new(0)
}

// readTree reads `clinfo -l`.
func readTree(lines []string) []*listing {
	var runs []*listing
	for _, line := range lines {
		if !strings.Contains(line, "#") {
			continue
		}
		switch match := treeLine().FindStringSubmatch(line); {
		case match == nil:
		case match[1] == "Platform":
			if len(runs) == 0 || match[2] == "0" {
				runs = append(runs, &listing{})
			}
			runs[len(runs)-1].addListed(match[3])
		case len(runs) > 0 && !strings.Contains(line, "Offline"):
			runs[len(runs)-1].setDevice(named(deviceName, match[3]), true)
		}
	}
	return runs
}

// readRawTree reads `clinfo --raw -l`. Any numbered list looks much like it, so the numbers must be in order
// from zero, and there must be a device.
func readRawTree(lines []string) []*listing {
	run, devices := &listing{}, 0
	for _, line := range lines {
		match := rawTreeLine().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		switch number, _ := strconv.Atoi(match[1]); {
		case match[2] == "" && number == len(run.platforms):
			run.addListed(match[3])
		case match[2] != "" && number == len(run.platforms)-1 && match[2][1:] == strconv.Itoa(len(run.section.devices)):
			run.setDevice(named(deviceName, match[3]), true)
			devices++
		}
	}
	if devices == 0 {
		return nil
	}
	return []*listing{run}
}
