package clinfo

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var jsonKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(CL_[A-Z0-9_]+|platforms|online|offline|_detected_version)"\s*:\s*`)
})

// readJSON reads `clinfo --json` key by key, and not as one document: drivers print in the middle of it,
// and pastes stop short.
func readJSON(lines []string) []*listing {
	text := strings.Join(lines, " ")
	if !strings.Contains(text, `"platforms"`) && !strings.Contains(text, `"online"`) {
		return nil
	}
	if _, splitsWords := detectWrapping(lines); splitsWords {
		text = strings.Join(lines, "")
	}
	runs := []*listing{{}}
	run, sections, listed, offline, recognized := runs[0], 0, false, false, false
	keys := jsonKey().FindAllStringSubmatchIndex(text, -1)
	for i, at := range keys {
		key, rest := text[at[2]:at[3]], text[at[1]:]
		if i+1 < len(keys) {
			rest = text[at[1]:keys[i+1][0]]
		}
		switch key {
		case "platforms":
			if listed {
				run, sections = &listing{}, 0
				runs = append(runs, run)
			}
			if listed = true; isEmptyArray(rest) {
				run.announced = new(0)
				// An empty "platforms" could be any program's JSON, unless it is the object's only key.
				recognized = recognized || strings.HasPrefix(strings.TrimLeft(rest, "[] \t"), "}") &&
					strings.HasSuffix(strings.TrimSpace(text[:at[0]]), "{")
			}
		case "online":
			run.section, offline = run.platformAt(sections), false
			if sections++; isEmptyArray(rest) {
				run.section.announced = new(0)
			}
		case "offline":
			offline = true
		case "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE":
			if _, failed := kernelFailure(rest); failed && !offline {
				run.failKernel(field{property: kernelTest, value: rest})
			}
		default:
			value, whole := jsonValue(rest)
			f := field{property: labels()[key], label: key, value: value}
			recognized = recognized || f.property != ignored
			switch {
			case !whole:
			case f.property.ofLoader():
				run.setLoader(f)
			case f.property.ofPlatform():
				run.setPlatform(f)
			case f.property.ofDevice() && !offline:
				run.setDevice(f, run.currentDevice().has(f.property))
			}
		}
	}
	if !recognized {
		return nil
	}
	return runs
}

func isEmptyArray(text string) bool {
	rest, isArray := strings.CutPrefix(text, "[")
	return isArray && strings.HasPrefix(strings.TrimSpace(rest), "]")
}

// jsonValue returns the value at the start of text as --raw would print it, and whether it is all there.
func jsonValue(text string) (string, bool) {
	var raw json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&raw); err != nil {
		return "", false
	}
	var plain string
	if json.Unmarshal(raw, &plain) == nil {
		return strings.Join(strings.Fields(plain), " "), true
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(raw, &object) != nil {
		// A number at the very end of the text may have been cut short.
		return string(raw), strings.TrimSpace(text[decoder.InputOffset():]) != ""
	}
	if types, isType := object["type"]; isType {
		return string(types), true
	}
	return strings.Join(slices.Collect(maps.Keys(object)), " "), true
}
