package paste

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/internal/clvalue"
	"github.com/clresolve/clresolve/manifest"
)

// symptom is a kind of line that a failing program prints.
type symptom struct {
	pattern string
	code    manifest.Code
	// shows is a sentence, in which $1 is the pattern's group. cannot follows "The text cannot show".
	shows, cannot string
	// ofLoader is whether the program's choice of loader may be the cause. If not, only watching the program tells more.
	ofLoader bool
}

// symptoms are tried in order on each line that is about OpenCL, and the first that matches is the line's.
var symptoms = []symptom{
	{
		`(libOpenCL\.so[.\d]*): cannot open shared object|(?i:(OpenCL\.dll)\W+(?:was not found|is missing))|Unable to load library '(OpenCL)'`,
		manifest.CodeLoaderMissing, "The program did not find the OpenCL loader, $1.", "whether there is a driver", true,
	},
	{
		`(?:undefined symbol:|[Ss]ymbol not found:|entry point) _?(cl[A-Z]\w+)|version \W?(OPENCL_\d\.\d)\W? not (?:found|defined)`,
		manifest.CodeLoaderTooOld, "The program needs $1, which its OpenCL loader lacks.", "which loader that is, or whether there is a newer one", true,
	},
	{
		`DLL load failed while importing _cl\b.*procedure`,
		manifest.CodeNeedUnknown, "pyopencl lacks a function of a DLL, as it does with an OpenCL.dll that is too old.", "which DLL that is", true,
	},
	{
		`DLL load failed while importing _cl\b`,
		manifest.CodeNeedUnknown, "pyopencl could not load a DLL, as it cannot where there is no OpenCL.dll.", "which DLL that is", true,
	},
	{
		`GPU Tree Learner was not enabled`,
		manifest.CodeNeedUnmet, "This build of LightGBM has no OpenCL, whatever the driver.", "where that build came from", false,
	},
	{
		`PLATFORM_NOT_FOUND_KHR|(?i:\bno (?:OpenCL|CL)[\w ,-]{0,30} platforms?\b)`,
		manifest.CodeDriverMissing, "The program's loader found no OpenCL platform.", "whether a driver is absent, hidden or fails to load", true,
	},
	{
		`(?:\b|CL_)DEVICE_NOT_FOUND|(?i:\bno (?:\w+ )?OpenCL devices?\b|opencl.*\bno devices? found)`,
		manifest.CodeNeedUnmet, "The program found no OpenCL device of the kind that it wants.", "which devices and drivers there are", true,
	},
	{
		`(?:\b|CL_)(?:BUILD|COMPILE|LINK)_PROGRAM_FAILURE`,
		manifest.CodeKernelFailed, "A driver did not build the program's kernels.", "whether that driver builds any kernel, or another builds these", false,
	},
	{
		`(?:\b|CL_)(MEM_OBJECT_ALLOCATION_FAILURE|INVALID_BUFFER_SIZE)`,
		manifest.CodeCallFailed, "The device refused the memory that the program asked for (CL_$1).", "how much that was, or how much the device has", false,
	},
	{
		`(?:\b|CL_)(OUT_OF_RESOURCES|OUT_OF_HOST_MEMORY)`,
		manifest.CodeCallFailed, "A call failed with CL_$1, which drivers give for a lack of memory and for many other faults.", "which of those it was", false,
	},
	{
		`(?:\bCL_|failed: )(INVALID_[A-Z_]+|\w+_NOT_(?:AVAILABLE|SUPPORTED)|MAP_FAILURE|EXEC_STATUS_ERROR\w+)`,
		manifest.CodeCallFailed, "A call failed with CL_$1.", "whether it would on another device", false,
	},
}

// besideDevices holds what changes in a symptom where clinfo shows that there is a driver.
var besideDevices = map[manifest.Code]symptom{
	manifest.CodeLoaderMissing: {cannot: "why the program does not find clinfo's loader"},
	manifest.CodeDriverMissing: {code: manifest.CodeDriverHidden, cannot: "whether that driver is hidden from the program or fails to load in it"},
	manifest.CodeNeedUnmet:     {cannot: "why the program did not take it"},
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	patterns = sync.OnceValue(func() (compiled []*regexp.Regexp) {
		for _, s := range symptoms {
			compiled = append(compiled, regexp.MustCompile(s.pattern))
		}
		return compiled
	})
	aboutOpenCL = lazy(`(?i:opencl)|\bCL[_ ]|\b_?cl[A-Z][a-z]|\b_cl\b|GPU Tree Learner`)
	// ofProgram matches an exception of Python or Java.
	ofProgram = lazy(`^Traceback \(most recent|^Exception in thread|^[\w.]+(?:Error|Exception): `)
	// sourceCode matches the lines that a traceback or a compiler quotes, which name errors that did not happen.
	sourceCode = lazy(`^(?:-*> *)?\d+ |^(?:if|elif|except|raise|case|return|#define)\b|[=!]=`)
	// clinfoError matches a query of clinfo's own that a driver refused, as healthy ones do.
	clinfoError = lazy(`<\w+:\d+: [^<>]* error -?\d+>`)
	errorCode   = lazy(`(?i:error|code|failed|returned|platforms|\w\()[^\w-]{0,4}(-\d{1,4})\b`)
)

// symptomOf returns what one line shows, or nil.
func symptomOf(line string) *clue {
	if !aboutOpenCL().MatchString(line) || sourceCode().MatchString(line) || clinfoError().MatchString(line) {
		return nil
	}
	named := line
	if match := errorCode().FindStringSubmatch(line); match != nil {
		code, _ := strconv.ParseInt(match[1], 10, 32) // It has four digits at most.
		named += " " + clvalue.ErrorText(int32(code))
	}
	for i, pattern := range patterns() {
		if match := pattern.FindStringSubmatch(named); match != nil {
			found := clue{symptoms[i], line}
			found.shows = strings.ReplaceAll(found.shows, "$1", strings.Join(match[1:], ""))
			return &found
		}
	}
	return nil
}
