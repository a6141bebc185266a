// Package opencl calls OpenCL loaders and drivers without cgo.
//
// A driver can crash or hang the process at any call, so only the probe's child processes use this package.
// They end soon after, which is why nothing here is ever released or unloaded.
package opencl

import (
	"errors"
	"unsafe"

	"github.com/clresolve/clresolve/internal/clvalue"
	"github.com/ebitengine/purego"
)

// OnCall is called with the name of each C function before that function is called.
var OnCall = func(string) {}

// dispatchSlots gives the place of each function we use in a driver's dispatch table.
var dispatchSlots = map[string]int{
	"clGetPlatformInfo": 1, "clGetDeviceIDs": 2, "clGetDeviceInfo": 3, "clCreateContext": 4,
	"clCreateCommandQueue": 9, "clCreateBuffer": 14, "clCreateProgramWithSource": 26, "clBuildProgram": 30,
	"clGetProgramBuildInfo": 33, "clCreateKernel": 34, "clSetKernelArg": 38, "clEnqueueReadBuffer": 48,
	"clEnqueueNDRangeKernel": 59, "clCreateImage2D": 15, "clFinish": 47, "clEnqueueReadImage": 51,
}

const (
	// icd2Tag fills slots 0 and icd2SecondSlot of a driver that leaves dispatching to the loader.
	icd2Tag        = 0x4F50454E434C3331
	icd2SecondSlot = 31
	// dispatchLength is more than any version of the table has.
	dispatchLength = 256
	// maxHandles and maxAnswer bound what a confused driver can make us allocate.
	maxHandles = 1024
	maxAnswer  = 1 << 20
)

// Error is a call that returned an OpenCL error code.
type Error struct {
	Call string
	Code int32
}

const (
	codeInvalidOperation = -59
	codePlatformNotFound = -1001
)

func (e *Error) Error() string { return clvalue.ErrorText(e.Code) }

// functions finds an OpenCL function by name. It gives 0 for one that is absent.
type functions func(name string) uintptr

// status calls a function that returns an error code.
func (find functions) status(name string, args ...uintptr) error {
	address := find(name)
	if address == 0 {
		return &Error{name, codeInvalidOperation}
	}
	if code := int32(call(name, address, args...)); code != 0 {
		return &Error{name, code}
	}
	return nil
}

// create calls a function that returns an object and takes a place for its error code last.
func (find functions) create(name string, args ...uintptr) (uintptr, error) {
	address := find(name)
	if address == 0 {
		return 0, &Error{name, codeInvalidOperation}
	}
	code := pinned(make([]int32, 1))
	object := call(name, address, append(args, addressOf(code))...)
	if code[0] != 0 || object == 0 {
		return 0, &Error{name, code[0]}
	}
	return object, nil
}

// handles calls a function whose last arguments are (count, array, count_out): first to size, then to fill.
func (find functions) handles(name string, leading ...uintptr) ([]uintptr, error) {
	count := pinned(make([]uint32, 1))
	if err := find.status(name, append(leading, 0, 0, addressOf(count))...); err != nil || count[0] == 0 {
		return nil, err
	}
	list := pinned(make([]uintptr, min(count[0], maxHandles)))
	if err := find.status(name, append(leading, uintptr(len(list)), addressOf(list), 0)...); err != nil {
		return nil, err
	}
	return list, nil
}

// info calls a function whose last arguments are (size, value, size_out). It gives nil for a query that fails.
func (find functions) info(name string, leading ...uintptr) []byte {
	size := pinned(make([]uintptr, 1))
	if find.status(name, append(leading, 0, 0, addressOf(size))...) != nil || size[0] > maxAnswer {
		return nil
	}
	// The spare byte is for drivers that do not count a string's final NUL.
	value := pinned(make([]byte, size[0]+1))
	if size[0] > 0 && find.status(name, append(leading, size[0], addressOf(value), 0)...) != nil {
		return nil
	}
	return value[:size[0]]
}

func call(name string, address uintptr, args ...uintptr) uintptr {
	OnCall(name)
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

// pinnedBuffers holds every buffer passed to C code, which keeps it on the heap and safe from the garbage collector.
var pinnedBuffers []unsafe.Pointer

// pinned returns buffer, whose address now stays valid for the life of the process.
func pinned[T any](buffer []T) []T {
	pinnedBuffers = append(pinnedBuffers, unsafe.Pointer(unsafe.SliceData(buffer)))
	return buffer
}

// addressOf returns the address of a pinned buffer.
func addressOf[T any](buffer []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(buffer))) }

func cString(text string) uintptr { return addressOf(pinned(append([]byte(text), 0))) }

// cPointer turns an address in C memory into a pointer.
func cPointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

func word(address uintptr, index int) uintptr {
	return *(*uintptr)(unsafe.Add(cPointer(address), index*int(unsafe.Sizeof(address))))
}

// LoaderPlatforms lists the platforms of a loader, in its order. Having none is not an error.
func (l Library) LoaderPlatforms() ([]Platform, error) {
	if l.symbol("clGetPlatformIDs") == 0 {
		return nil, errors.New("it is not an OpenCL loader: it has no clGetPlatformIDs")
	}
	handles, err := functions(l.symbol).handles("clGetPlatformIDs")
	if failure := (*Error)(nil); errors.As(err, &failure) && failure.Code == codePlatformNotFound {
		return nil, nil
	}
	list := make([]Platform, len(handles))
	for i, handle := range handles {
		list[i] = Platform{Handle: handle, find: l.symbol}
	}
	return list, err
}

// LoaderInfo returns what a loader says of itself. Old loaders say nothing.
func (l Library) LoaderInfo() (name, vendor, version string) {
	about := func(query uintptr) string {
		return text(functions(l.extension).info("clGetICDLoaderInfoOCLICD", query))
	}
	return about(3), about(4), about(2)
}

// Exports reports whether the library has the function.
func (l Library) Exports(name string) bool { return l.symbol(name) != 0 }

// extension finds a function as loaders do: by asking the library, and then among its symbols.
func (l Library) extension(name string) uintptr {
	if ask := l.symbol("clGetExtensionFunctionAddress"); ask != 0 {
		if address := call("clGetExtensionFunctionAddress", ask, cString(name)); address != 0 {
			return address
		}
	}
	return l.symbol(name)
}

// DriverHandles returns the handles of a driver's platforms, which tell them apart in a loader's list.
// The error is an *Error if the driver declined.
func (l Library) DriverHandles() ([]uintptr, error) {
	if l.extension("clIcdGetPlatformIDsKHR") == 0 {
		return nil, errors.New("it is not an OpenCL driver: it has no clIcdGetPlatformIDsKHR")
	}
	return functions(l.extension).handles("clIcdGetPlatformIDsKHR")
}

// DriverPlatforms lists the platforms of a driver, with no loader in between.
func (l Library) DriverPlatforms() ([]Platform, error) {
	handles, err := l.DriverHandles()
	if err != nil {
		return nil, err
	}
	list := make([]Platform, len(handles))
	for i, handle := range handles {
		table := word(handle, 0)
		find := functions(func(name string) uintptr { return word(table, dispatchSlots[name]) })
		if uint64(word(table, 0)) == icd2Tag {
			if find, err = l.icd2Functions(handle); err != nil {
				return nil, err
			}
		}
		list[i] = Platform{Handle: handle, find: find}
	}
	return list, nil
}

// icd2Functions does a loader's part for an ICD 2.0 platform: it builds the table and hands it to the driver.
func (l Library) icd2Functions(platform uintptr) (functions, error) {
	const lookUp, setTable = "clIcdGetFunctionAddressForPlatformKHR", "clIcdSetPlatformDispatchDataKHR"
	lookUpAddress := l.extension(lookUp)
	if uint64(word(word(platform, 0), icd2SecondSlot)) != icd2Tag || lookUpAddress == 0 || l.extension(setTable) == 0 {
		return nil, errors.New("it claims ICD 2.0 but does not implement it")
	}
	table := pinned(make([]uintptr, dispatchLength))
	for name, slot := range dispatchSlots {
		table[slot] = call(lookUp, lookUpAddress, platform, cString(name))
	}
	err := functions(l.extension).status(setTable, platform, addressOf(table))
	return func(name string) uintptr { return table[dispatchSlots[name]] }, err
}
