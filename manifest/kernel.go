package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Kernel is an OpenCL C program that must build on the device. It has either File or Source.
type Kernel struct {
	// File is slash-separated and relative to the manifest. Its text is in Manifest.Sources.
	File   string `json:"file,omitempty"`
	Source string `json:"source,omitempty"`
	// Options are given to the compiler. A folder after -I is relative to the manifest.
	Options string `json:"options,omitempty"`
	// Includes are extra files or glob patterns, for headers that no #include line names literally.
	Includes []string     `json:"includes,omitempty"`
	Tests    []KernelTest `json:"test,omitempty"`

	// files and digest are set once the kernel's text has been gathered.
	files  map[string]string
	digest string
}

// KernelTest runs one function of a Kernel and says what must come out.
type KernelTest struct {
	// Kernel is the function's name.
	Kernel string `json:"kernel"`
	// Global and Local are the work sizes, in up to three dimensions. With no Local, the driver chooses.
	Global []int64     `json:"global"`
	Local  []int64     `json:"local,omitempty"`
	Args   []KernelArg `json:"args,omitempty"`
	// Tolerance is the relative error allowed in floats, and the absolute one below 1. Nil means DefaultTolerance.
	Tolerance *float64 `json:"tolerance,omitempty"`
}

// DefaultTolerance allows for the few last bits in which correct devices differ.
const DefaultTolerance = 1e-5

// KernelArg is one argument of a test: a value, local memory, a 2D image or, with none of those set, a buffer.
type KernelArg struct {
	// Type is that of the value, or of one element or pixel, such as int or float4.
	Type  string        `json:"type"`
	Value []json.Number `json:"value,omitempty"`
	// Local is the number of elements of local memory.
	Local int64 `json:"local,omitempty"`
	// Image is the width and the height.
	Image []int64 `json:"image,omitempty"`
	// Count is the number of elements in a buffer. Zero means as many as Data or Expect lists.
	Count int64 `json:"count,omitempty"`
	// Data is the content before the run, and Expect after it, component by component. Each repeats to fill the whole.
	// With no Data the content is zeros.
	Data   []json.Number `json:"data,omitempty"`
	Expect []json.Number `json:"expect,omitempty"`
}

// Elements returns how many elements or pixels of Type the argument holds. Width is the components in one.
func (a *KernelArg) Elements(width int) int64 {
	switch {
	case a.Value != nil:
		return 1
	case len(a.Image) == 2:
		return a.Image[0] * a.Image[1]
	case a.Local+a.Count > 0:
		return a.Local + a.Count
	}
	return int64((max(len(a.Data), len(a.Expect)) + width - 1) / width)
}

var kernelFunction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`kernel\s+void\s+(\w{1,64})`) })

// Name is how messages name the kernel: by its file or, for inline source, by its first function.
func (k *Kernel) Name() string {
	if k.File != "" {
		return k.File
	}
	if match := kernelFunction().FindStringSubmatch(k.Source); match != nil {
		return match[1]
	}
	return "inline"
}

// Files returns the text of the kernel's file and of all that it includes, by path. The kernel must come from
// [Manifest.NeedsOf] or from a parsed manifest, and the caller must not change the result.
func (k *Kernel) Files() map[string]string { return k.files }

// Digest identifies the kernel's text, includes, options and tests.
func (k *Kernel) Digest() string {
	if k.digest != "" {
		return k.digest
	}
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(k) // An invalid number, in a Kernel made in Go, fails its test later.
	for _, name := range slices.Sorted(maps.Keys(k.files)) {
		fmt.Fprintf(sum, "%q %d %s", name, len(k.files[name]), k.files[name])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func judgeKernels(n *Needs, o *Offer, fit *Fit) {
	for i := 0; i < len(n.Kernels) && o.KernelFault != nil; i++ {
		if fault := o.KernelFault(&n.Kernels[i]); fault != "" {
			fit.unmet(NeedKernels, fault)
			return
		}
	}
}

func coversKernels(wide, narrow *Needs) bool {
	return !slices.ContainsFunc(wide.Kernels, func(k Kernel) bool {
		return !slices.ContainsFunc(narrow.Kernels, func(other Kernel) bool { return other.Digest() == k.Digest() })
	})
}

// includeFolders returns the folders that a kernel's #include lines are looked up in.
func (k *Kernel) includeFolders() []string {
	folders := []string{path.Dir(k.File)}
	for option := range strings.FieldsSeq(k.Options) {
		if folder, ok := strings.CutPrefix(option, "-I"); ok {
			folders = append(folders, folder)
		}
	}
	return folders
}
