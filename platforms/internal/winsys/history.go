package winsys

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// day turns a date as INF files and drivers' keys write it, month first, into year-month-day. It gives "" for another.
func day(text string) string {
	t, err := time.Parse("1/2/2006", strings.ReplaceAll(text, "-", "/"))
	if err != nil {
		return ""
	}
	return t.Format(time.DateOnly)
}

// Predecessor returns the newest release before a card's own among some INF files, or nothing.
func Predecessor(card platforms.Card, hardwareID string, infs []string) (earlier platforms.DriverRelease) {
	isDisplay := regexp.MustCompile(`(?im)^\s*Class\s*=\s*"?Display\b`)
	release := regexp.MustCompile(`(?im)^\s*DriverVer\s*=\s*([\d/-]+)\s*,\s*([\d.]+)`)
	isOlder := func(a, b string) bool {
		return slices.Compare(manifest.VersionNumbers(a), manifest.VersionNumbers(b)) < 0
	}
	for _, inf := range infs {
		if !strings.Contains(strings.ToUpper(inf), hardwareID) || !isDisplay.MatchString(inf) {
			continue
		}
		if match := release.FindStringSubmatch(inf); match != nil && isOlder(match[2], card.DriverVersion) && isOlder(earlier.Version, match[2]) {
			earlier = platforms.DriverRelease{Version: match[2], Date: day(match[1])}
		}
	}
	return earlier
}

// CrashesIn returns the crashes that lay in a driver's library or its compiler, among Application Error events in XML.
// Its folder also holds the graphics drivers, whose crashes say nothing of OpenCL.
func CrashesIn(library string, events []string) (crashes []platforms.Crash) {
	// Before Windows 11 the fields have no names.
	const program, exception, modulePath = 0, 6, 11
	field := regexp.MustCompile(`<Data\b[^>]*?(?:/>|>([^<]*)</Data>)`)
	date := regexp.MustCompile(`SystemTime=.([\d-]{10})`)
	unescape := strings.NewReplacer("&amp;", "&", "&apos;", "'")
	library = strings.ToLower(library)
	for _, event := range events {
		fields, when := field.FindAllStringSubmatch(event, -1), date.FindStringSubmatch(event)
		if len(fields) <= modulePath || when == nil {
			continue
		}
		text := func(i int) string { return unescape.Replace(fields[i][1]) }
		module := strings.ToLower(text(modulePath))
		name, isBeside := strings.CutPrefix(module, library[:strings.LastIndex(library, `\`)+1])
		isCompiler := slices.ContainsFunc(compilers, func(start string) bool { return strings.HasPrefix(name, start) })
		if module == library || isBeside && isCompiler {
			crashes = append(crashes, platforms.Crash{Date: when[1], Program: text(program), Exception: text(exception)})
		}
	}
	return crashes
}

// compilers start the names of the DLLs that only OpenCL drivers load.
var compilers = []string{"nvcompiler", "amdocl", "igdfcl", "opencl-clang"}
