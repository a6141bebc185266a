package opencl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"unsafe"

	"github.com/clresolve/clresolve/internal/clvalue"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// The parts of an image's format.
const (
	channelsR    = 0x10B0
	channelsRGBA = 0x10B5
	channelFloat = 0x10DE
)

// argument is one argument of a test, with its bytes in main memory.
type argument struct {
	manifest.KernelArg
	kind         clvalue.Type
	memory       []byte
	data, expect []clvalue.Bits
	// object is its buffer or image on the device.
	object uintptr
}

// Test runs one function of a program, and compares every value that the test expects.
func (s *Session) Test(program Program, test manifest.KernelTest) platforms.Outcome {
	kernel := s.create("clCreateKernel", uintptr(program), cString(test.Kernel))
	arguments := make([]*argument, len(test.Args))
	for i, arg := range test.Args {
		var err error
		if arguments[i], err = newArgument(arg); err != nil {
			return platforms.Outcome{State: platforms.StateFailed, Call: "clSetKernelArg", Detail: err.Error()}
		}
		s.pass(kernel, i, arguments[i])
	}
	s.do("clEnqueueNDRangeKernel", s.queue, kernel, uintptr(len(test.Global)), 0, sizes(test.Global), sizes(test.Local), 0, 0, 0)
	s.do("clFinish", s.queue)
	for _, a := range arguments {
		s.readBack(a)
	}
	if s.err != nil {
		failure := s.outcome()
		failure.Detail = test.Kernel + ": " + failure.Detail
		return failure
	}
	for i, a := range arguments {
		if wrong := a.compare(*cmp.Or(test.Tolerance, new(manifest.DefaultTolerance))); wrong != "" {
			return platforms.Outcome{State: platforms.StateFailed, Detail: fmt.Sprintf("%s: argument %d %s", test.Kernel, i+1, wrong)}
		}
	}
	return s.outcome()
}

func newArgument(arg manifest.KernelArg) (*argument, error) {
	kind, ok := clvalue.ParseType(arg.Type)
	if !ok {
		return nil, fmt.Errorf("%q is not a type", arg.Type)
	}
	var failure error
	parse := func(numbers []json.Number) (values []clvalue.Bits) {
		for _, number := range numbers {
			bits, err := kind.Parse(string(number))
			values, failure = append(values, bits), cmp.Or(failure, err)
		}
		return values
	}
	a := &argument{KernelArg: arg, kind: kind, data: append(parse(arg.Value), parse(arg.Data)...), expect: parse(arg.Expect)}
	a.memory = pinned(make([]byte, int(arg.Elements(kind.Width))*kind.Width*kind.Size))
	for i := 0; len(a.data) > 0 && i < a.components(); i++ {
		kind.Put(a.memory, i, a.data[i%len(a.data)])
	}
	return a, failure
}

func (a *argument) components() int { return len(a.memory) / a.kind.Size }

// sizes returns the address of work sizes, or 0 for none.
func sizes(values []int64) uintptr {
	if len(values) == 0 {
		return 0
	}
	converted := make([]uintptr, len(values))
	for i, value := range values {
		converted[i] = uintptr(value)
	}
	return words(converted...)
}

func (s *Session) pass(kernel uintptr, index int, a *argument) {
	size, value := uintptr(len(a.memory)), addressOf(a.memory)
	switch {
	case a.Value != nil:
	case a.Local > 0:
		value = 0
	case a.Image != nil:
		format := pinned([]uint32{channelsR, channelFloat})
		if a.kind.Width == 4 {
			format[0] = channelsRGBA
		}
		a.object = s.create("clCreateImage2D", s.context, memReadWrite|memCopyHostPtr, addressOf(format), uintptr(a.Image[0]), uintptr(a.Image[1]), 0, value)
	default:
		a.object = s.create("clCreateBuffer", s.context, memReadWrite|memCopyHostPtr, size, value)
	}
	if a.object != 0 {
		size, value = unsafe.Sizeof(a.object), words(a.object)
	}
	s.do("clSetKernelArg", kernel, uintptr(index), size, value)
}

func (s *Session) readBack(a *argument) {
	switch {
	case a.expect == nil:
	case a.Image != nil:
		region := words(uintptr(a.Image[0]), uintptr(a.Image[1]), 1)
		s.do("clEnqueueReadImage", s.queue, a.object, blocking, words(0, 0, 0), region, 0, 0, addressOf(a.memory), 0, 0, 0)
	default:
		s.do("clEnqueueReadBuffer", s.queue, a.object, blocking, 0, uintptr(len(a.memory)), addressOf(a.memory), 0, 0, 0)
	}
}

// compare describes the first wrong value, or returns "".
func (a *argument) compare(tolerance float64) string {
	var first string
	wrong := 0
	for i := 0; len(a.expect) > 0 && i < a.components(); i++ {
		got, want := a.kind.Get(a.memory, i), a.expect[i%len(a.expect)]
		if a.kind.Near(got, want, tolerance) {
			continue
		}
		if wrong++; wrong == 1 {
			first = fmt.Sprintf("holds %s at index %d, where %s is expected", a.kind.Format(got), i, a.kind.Format(want))
		}
	}
	if wrong == 0 {
		return ""
	}
	return fmt.Sprintf("%s (%d of %d values differ)", first, wrong, a.components())
}
