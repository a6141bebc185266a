package clinfo

import (
	"slices"
	"strconv"
	"strings"
)

// readText reads the layouts that give one property a line: columns, AMD's and --raw.
func readText(lines []string) []*listing {
	fields := dropNullSection(parseLines(unwrap(lines)))
	var runs []*listing
	for len(fields) > 0 {
		end := 1 + slices.IndexFunc(fields[1:], func(f field) bool { return f.property == platformCount })
		if end == 0 {
			end = len(fields)
		}
		if run := readRun(fields[:end]); run != nil {
			runs = append(runs, run)
		}
		fields = fields[end:]
	}
	// Lines above the first count are a grep of the same machine, or prose that happens to hold a label.
	if len(runs) > 1 && runs[0].announced == nil {
		return runs[1:]
	}
	return runs
}

func parseLines(lines []string) []field {
	var fields []field
	// A build log is printed separately from the listing, so its position identifies the device only if there is no
	// error line.
	hasErrorLine := slices.ContainsFunc(lines, func(line string) bool { _, failed := kernelFailure(line); return failed })
	for i := 0; i < len(lines); i++ {
		if _, failed := kernelFailure(lines[i]); failed || !hasErrorLine && strings.Contains(lines[i], buildLogMark) {
			fields = append(fields, field{property: kernelTest, value: lines[i]})
			continue
		}
		f, labelled := parseLine(lines[i])
		if !labelled || f.property == ignored {
			continue
		}
		if f.property == platformCount || f.property == deviceCount {
			if _, err := strconv.ParseUint(f.value, 10, 31); err != nil {
				continue
			}
		}
		if f.property == extensions || f.property == features {
			i = gatherList(&f, lines, i)
		} else {
			f.cut = i == len(lines)-1
		}
		fields = append(fields, f)
	}
	return fields
}

// gatherList adds to a list the lines that continue it, and returns the number of the last.
func gatherList(f *field, lines []string, last int) int {
	parts, first := []string{f.value}, last
	next := last + 1
	for ; next < len(lines); next++ {
		if isElision(lines[next]) {
			f.cut = true
			continue
		}
		if continuesList(lines[next]) {
			parts, last = append(parts, lines[next]), next
			continue
		}
		// Features come one a line, and a driver's message or a blank line may fall between two.
		if _, labelled := parseLine(lines[next]); labelled || strings.TrimSpace(lines[next]) != "" && f.property != features {
			break
		}
	}
	f.value = strings.Join(parts, " ")
	// At the end of the text, a list counts as complete only if it is a single line that ends in a newline.
	stops := last == len(lines)-1 || last > first && last == len(lines)-2 && lines[last+1] == ""
	if f.amdLayout() && last == first && strings.HasSuffix(lines[last], " ") && f.value != "" {
		stops = false // AMD's output ends with this list, and the list with a blank.
	}
	broken := next == last+1 && next < len(lines) && isFragment(lines[next]) && !strings.HasPrefix(lines[next], "  ")
	f.cut = f.cut || stops || broken || strings.Contains(f.value, "...") || strings.Contains(f.value, "…")
	return last
}

// isElision reports whether a line stands for others that its sender took out.
func isElision(line string) bool {
	line = strings.Trim(line, " \t[]<>()")
	return line == "snip" || line != "" && strings.Trim(line, ".…") == ""
}

// dropNullSection leaves out the part that names some devices again, and AMD's offline devices, which do not exist.
// Where grep took the heading away, the repeated names are known by their deeper indentation.
func dropNullSection(fields []field) []field {
	var kept []field
	skipping := ignored
	columns := map[property]int{}
	for _, f := range fields {
		switch {
		case f.property == nullSection || f.property == offlineSection && skipping == ignored:
			skipping = f.property
		case f.property == platformCount || skipping == offlineSection && f.property == platformName:
			skipping = ignored
		}
		if columns[f.property] == 0 {
			columns[f.property] = f.column
		}
		nested := (f.property == platformName || f.property == deviceName) && f.column == columns[f.property]-2 && f.column > len(f.label)+2
		if f.property.ofLoader() || skipping == ignored && !nested {
			kept = append(kept, f)
		}
	}
	return kept
}

// genericLabels are the labels of AMD's layout that any other program might print too.
var genericLabels = []string{"Name:", "Vendor:", "Version:", "Profile:", "Available:", "Extensions:", "Vendor ID:", "Device ID:", "Driver version:"}

// readRun reads one run of clinfo, or returns nil if the fields are too few to be one.
func readRun(fields []field) *listing {
	run := &listing{}
	amdLayout, recognized := false, false
	for i, f := range fields {
		common := slices.Contains(genericLabels, f.label)
		// Before any platform or device, such a label is another program's word for a platform.
		if common && (!amdLayout || len(run.platforms) == 0) {
			continue
		}
		amdLayout = amdLayout || f.amdLayout()
		recognized = recognized || isDistinctive(f)
		switch count, _ := strconv.Atoi(f.value); {
		case f.property == platformCount:
			run.announced = &count
		case f.property == deviceCount || f.property == noDevices:
			run.currentSection().announced = &count
		case f.property == kernelTest:
			run.failKernel(f)
		case f.property.ofLoader():
			run.setLoader(f)
		case f.property == platformName && opensSection(run, fields[i+1:]):
			run.openSection(f.value)
		case f.property.ofPlatform():
			run.setPlatform(f)
		case f.property.ofDevice():
			run.setDevice(f, opensDevice(run.currentDevice(), f, common))
		}
	}
	if !recognized {
		return nil
	}
	return run
}

// isDistinctive reports whether a line must be clinfo's, and not prose or another program's line with the same start.
func isDistinctive(f field) bool {
	switch {
	case f.property == platformCount, strings.HasPrefix(f.label, "CL_"), f.label == "Board name:":
		return true
	case f.amdLayout(): // Many programs print "Key: value".
		return f.label == "Platform Version:" && strings.HasPrefix(f.value, "OpenCL ") || strings.HasPrefix(f.value, "CL_DEVICE_TYPE_")
	case f.property == platformName || f.property == deviceName:
		return f.column > len(f.label)+2
	}
	return strings.HasPrefix(f.value, "OpenCL ") && !f.property.ofLoader() || strings.HasPrefix(f.value, "CL_DEVICE_TYPE_")
}

// opensSection tells the two uses of a platform's name apart: clinfo describes every platform, and then names
// each again above its devices.
func opensSection(run *listing, rest []field) bool {
	if run.section != nil || len(rest) > 0 && (rest[0].property.ofDevice() || rest[0].property == deviceCount || rest[0].property == noDevices) {
		return true
	}
	described := len(run.platforms)
	return run.announced != nil && described >= max(1, *run.announced) && run.platforms[described-1].has(platformName)
}

// opensDevice reports whether a line belongs to the next device. A block begins with the name, or in AMD's layout
// with the type. After grep, a property that comes again is all there is to go by.
func opensDevice(current record, f field, common bool) bool {
	switch {
	case f.property == detail:
		return false
	case f.amdLayout() && f.property == deviceType, !f.amdLayout() && f.property == deviceName:
		return true
	case common:
		return f.property == deviceName && current.has(deviceName) && !current.has(extensions)
	}
	return current.has(f.property)
}
