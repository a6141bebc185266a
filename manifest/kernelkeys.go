package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/internal/clvalue"
)

// Limits on kernels and their tests. docs/reference/kernels.md states them.
const (
	maxKernels   = 256
	maxTestBytes = 64 << 20
	maxWorkItems = 1 << 24
)

var kernelValue = blockOf[Kernel](&block{
	name: "kernel", noun: "a kernel", description: "An OpenCL C program that must build on the device.",
	keys: []key{
		{"file", optional, sourcePathValue, "Its file, in the manifest's folder or below it."},
		{"source", optional, scalar(parseInlineSource, &schema{Type: "string", MinLength: 1}), "Its text, in place of a file."},
		{"options", optional, value[string]{wordsValue.schema, readBuildOptions},
			"The compiler's options, such as -cl-std=CL1.2 -DWIDTH=8. A folder after -I is relative to the manifest."},
		{"includes", optional, listOf(sourcePathValue),
			"Files or patterns that it includes through a macro. Those that #include names are found unasked."},
		{"test", optional, listOf(kernelTestValue), "How to run it and what must come out. Tests run only under install and --prove."},
	},
	rules: schema{OneOf: requireEach("file", "source")},
})

var kernelTestValue = blockOf[KernelTest](&block{
	name: "kernelTest", noun: "a kernel's test", description: "One run of one kernel function.",
	keys: []key{
		{"kernel", required, scalar(parseFunctionName, capabilityValue.schema), "The function's name."},
		{"global", required, dimensions(1, 3), "The global work size, in up to three dimensions."},
		{"local", optional, dimensions(1, 3), "The work-group size. Left out, the driver chooses."},
		{"args", optional, listOf(kernelArgValue), "The function's arguments, in order."},
		{"tolerance", optional, pointerTo(toleranceValue),
			"The relative error allowed in floats, and the absolute one below 1. The default is 1e-5."},
	},
}).checked(checkKernelTest)

var kernelArgValue = blockOf[KernelArg](&block{
	name: "kernelArg", noun: "a test's argument", description: "A value, a buffer, a 2D image or local memory.",
	keys: []key{
		{"type", required, argTypeValue, "The type of the value, or of one element or pixel, such as int or float4."},
		{"value", optional, numbersValue, "Makes it a value: a number, or a vector's components."},
		{"local", optional, countValue, "Makes it local memory of that many elements."},
		{"image", optional, dimensions(2, 2), "Makes it an image of that width and height."},
		{"count", optional, countValue, "A buffer's elements. The default is as many as are listed."},
		{"data", optional, numbersValue, "The content before the run, repeated to fill it. The default is zeros."},
		{"expect", optional, numbersValue, "The content after the run, repeated to fill it."},
	},
}).checked(checkKernelArg)

var (
	kernelsValue = overridingListOf(value[Kernel]{anyOf(kernelValue.schema, pathSchema), readKernel}).notNull().checked(checkKernelCount)

	sourcePathValue = scalar(parseSourcePath, pathSchema)
	wordsValue      = listOf(scalar(asWritten[string], &schema{Type: "string"}))
	toleranceValue  = scalar(parseTolerance, &schema{Type: stringOrNumber, Minimum: new(0), ExclusiveMaximum: 1})
	argTypeValue    = scalar(parseArgType, &schema{Type: "string", Examples: []string{"float", "double", "int", "uint", "uchar", "float4"}})
	// numbersValue keeps the text, which checkKernelArg parses once the argument's type is known.
	numbersValue = nonEmptyListOf(scalar(asWritten[json.Number], &schema{Type: stringOrNumber}), "lists no number")
)

func asWritten[V ~string](text string) (V, error) { return V(text), nil }

func checkKernelCount(d *decoder, n *node, kernels *[]Kernel, _ bool) {
	if len(*kernels) > maxKernels {
		d.failf(n.at(), "there are more kernels than the limit of %d", maxKernels)
		d.pendingKernels = nil // Their files are not worth loading.
	}
}

// readKernel reads a kernel's block, or just its file's name. Its files are loaded once the whole manifest is read.
func readKernel(d *decoder, n *node, k *Kernel) {
	before := len(d.mistakes)
	if n.kind == scalarNode {
		sourcePathValue.read(d, n, &k.File)
	} else {
		kernelValue.read(d, n, k)
	}
	if n.kind == mapNode && n.has("file") == n.has("source") {
		d.failf(n.at(), `a kernel needs either "file" or "source"`)
	}
	if len(d.mistakes) == before {
		d.pendingKernels = append(d.pendingKernels, kernelAt{k, n.at()})
	}
}

func parseInlineSource(text string) (string, error) {
	if text == "" || strings.ContainsRune(text, 0) {
		return "", errors.New("it is empty, or not text")
	}
	return text, nil
}

// parseSourcePath keeps a kernel's files inside the manifest's folder. An index publishes their text,
// and its builder may not be their author.
func parseSourcePath(text string) (string, error) {
	clean, err := parseInnerPath(text)
	if err != nil || clean == "." {
		return "", fmt.Errorf(`%s is not a file in the manifest's folder or below it; write a relative path with no ".."`, quote(text))
	}
	return clean, nil
}

// allowedOption matches the options that only affect compilation. Some drivers pass other options to clang, which can
// be made to load a library or write a file, and a build must not run code.
var allowedOption = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-[DU][A-Za-z_][^\s$;\\` + "`" + `]*|-(cl|nv|ze)-[\w.,=+-]+|-W[a-z][\w-]+|-O[0-3s]|-w|-g)$`)
})

// readBuildOptions reads a line of options, or a list of them. It joins -D, -U and -I to their values.
func readBuildOptions(d *decoder, n *node, into *string) {
	var written, options []string
	wordsValue.read(d, n, &written)
	words := strings.Fields(strings.Join(written, " "))
	for len(words) > 0 {
		option := words[0]
		if words = words[1:]; len(words) > 0 && slices.Contains([]string{"-D", "-U", "-I"}, option) {
			option, words = option+words[0], words[1:]
		}
		folder, isInclude := strings.CutPrefix(option, "-I")
		if clean, err := parseInnerPath(folder); isInclude && err == nil && !strings.ContainsAny(clean, "$\"'`&|<>") {
			option = "-I" + clean
		} else if isInclude {
			d.failf(n.position, `options: %s must name a folder in the manifest's folder, by a relative path with no ".."`, quote(option))
		} else if !allowedOption().MatchString(option) {
			d.failf(n.position, "options: %s is not allowed; use -D, -U, -I, -cl-…, -W…, -O…, -w or -g, with no space inside a value", quote(option))
		}
		options = append(options, option)
	}
	*into = strings.Join(options, " ")
}

func checkKernelTest(d *decoder, n *node, t *KernelTest, valid bool) {
	if !valid || len(t.Global) == 0 {
		return
	}
	var bytes float64
	for _, a := range t.Args {
		kind, _ := clvalue.ParseType(a.Type)
		bytes += float64(a.Elements(max(1, kind.Width))) * float64(kind.Width*kind.Size)
	}
	if bytes > maxTestBytes {
		d.failf(n.child("args").at(), "the arguments are larger than the limit of %s for a test", Size(maxTestBytes))
	}
	for i, local := range t.Local {
		if len(t.Local) != len(t.Global) || local > 0 && t.Global[i]%local != 0 {
			d.failf(n.child("local").at(), "local must have as many dimensions as global, and divide each of them")
		}
	}
}

// dimensions returns the value for work sizes, or for an image's size.
func dimensions(least, most int) value[[]int64] {
	return listOf(countValue).withSchema(listSchema(countValue.schema, least, most)).checked(func(d *decoder, n *node, sizes *[]int64, _ bool) {
		total := 1.0
		for _, size := range *sizes {
			total *= float64(size)
		}
		switch {
		case len(*sizes) < least || len(*sizes) > most:
			d.failf(n.at(), "%s has %d dimensions; write it as in [64, 64]", n.key, len(*sizes))
		case total > maxWorkItems:
			d.failf(n.at(), "%s is larger than the limit of %d in all", n.key, maxWorkItems)
		}
	})
}

func parseFunctionName(text string) (string, error) {
	if !isWord(text) {
		return "", fmt.Errorf("%s is not the name of a kernel function", quote(text))
	}
	return text, nil
}

func parseTolerance(text string) (float64, error) {
	tolerance, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(tolerance) || tolerance < 0 || tolerance >= 1 {
		return 0, fmt.Errorf("%s is not a relative error from 0 to below 1, such as 1e-5", quote(text))
	}
	return tolerance, nil
}

func checkKernelArg(d *decoder, n *node, a *KernelArg, valid bool) {
	kind, ok := clvalue.ParseType(a.Type)
	if !ok {
		return
	}
	before := len(d.mistakes)
	d.parseNumbers(n.child("value"), kind, a.Value)
	d.parseNumbers(n.child("data"), kind, a.Data)
	d.parseNumbers(n.child("expect"), kind, a.Expect)
	if !valid || len(d.mistakes) > before {
		return
	}
	if problem := argProblem(a, kind); problem != "" {
		d.failf(n.at(), "%s", problem)
	}
}

// parseNumbers checks that the numbers read from n suit a type, and rewrites each in its standard spelling.
func (d *decoder) parseNumbers(n *node, kind clvalue.Type, numbers []json.Number) {
	for i := range numbers {
		numbers[i] = readScalar(d, n.items()[i], func(text string) (json.Number, error) {
			bits, err := kind.Parse(text)
			if err != nil {
				return "", fmt.Errorf("%s %w", quote(text), err)
			}
			return json.Number(kind.Format(bits)), nil
		})
	}
}

// argProblem says why an argument's keys do not go together, or returns "".
func argProblem(a *KernelArg, kind clvalue.Type) string {
	components := min(a.Elements(kind.Width), maxTestBytes) * int64(kind.Width)
	isBuffer := a.Image != nil || a.Count > 0 || a.Data != nil || a.Expect != nil
	switch {
	case a.Value != nil && a.Local > 0, isBuffer && (a.Value != nil || a.Local > 0):
		return `"value" and "local" stand alone beside "type"; a buffer has "data", "expect" and "count"`
	case a.Image != nil && a.Count > 0:
		return `an image has no "count"`
	case a.Image != nil && a.Type != "float" && a.Type != "float4":
		return "an image's pixels must be float or float4"
	case components == 0:
		return `the argument needs a "value" or, for a buffer, "data", "expect" or "count"`
	case a.Elements(kind.Width) >= maxTestBytes:
		return "" // The test as a whole is refused.
	}
	for _, values := range [][]json.Number{a.Value, a.Data, a.Expect} {
		if len(values) > 0 && components%int64(len(values)) != 0 {
			return fmt.Sprintf("the argument holds %d numbers, which a list of %d cannot fill by repeating", components, len(values))
		}
	}
	return ""
}

func parseArgType(text string) (string, error) {
	if _, ok := clvalue.ParseType(strings.ToLower(text)); !ok {
		return "", fmt.Errorf("%s is not a type such as int, ulong, float or double, or a vector of 2, 4, 8 or 16 of one, such as float4", quote(text))
	}
	return strings.ToLower(text), nil
}
