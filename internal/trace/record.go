package trace

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/clresolve/clresolve/internal/clvalue"
	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// These types mirror internal/native/src/native.h. The watched program can write anything into them.

const maxRecords = 128

type (
	path [1024]byte
	name [40]byte
)

type call struct {
	Busy, Driver, Device, Serial uint32
	Thread                       uint64
	Name                         name
}

// header is the part of a record that is read while the program runs.
type header struct {
	Size, PID uint32
	Calls     [32]call
	Loading   path

	DriverCount, DeviceCount, BuildCount, FailureCount, OpenCount, HasLoader, Fault, SourceBuild uint32

	IsIdle, HasResult, InFork, CalledNull, Current uint32

	Refusal struct {
		Code                        int32
		Driver, Query, Room, Needed uint32
		Call                        name
	}
}

type record struct {
	header

	FaultThread, ExitThread              uint64
	Program, Folder, Loader, FaultModule path

	Drivers [16]struct {
		Asked           uint64
		Platforms, Asks uint32
		Library         path
	}
	Devices [64]struct {
		Kernels, Type   uint64
		Driver, Ordinal uint32
		Name            [256]byte
	}
	Builds [64]struct {
		Code         int32
		Device       uint32
		Options, Log path
	}
	Failures [16]struct {
		Kernels               uint64
		Code                  int32
		Driver, Device, Build uint32
		Call                  name
		Detail                [8192]byte
	}
	Opens [48]struct {
		ByLoader    uint32
		Name, Error path
	}
	Libraries, Variables [64 << 10]byte
	Source               [512 << 10]byte
}

// read returns the start of a record's file, or nil if that is not there or not yet whole.
func read[T header | record](file string) *T {
	opened, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer opened.Close()
	value := new(T)
	_, err = io.ReadFull(opened, unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value)))
	if err != nil || uintptr((*header)(unsafe.Pointer(value)).Size) != unsafe.Sizeof(record{}) {
		return nil
	}
	return value
}

func text(field []byte) string {
	before, _, _ := bytes.Cut(field, []byte{0})
	return string(before)
}

func texts(field []byte) []string {
	list, _, _ := bytes.Cut(field, []byte{0, 0})
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
}

func filled[T any](list []T, count uint32) []T { return list[:min(uint32(len(list)), count)] }

// deviceTypes gives each type's bit. Asking for the default device, bit 1, counts as asking for any.
var deviceTypes = []struct {
	bit  uint64
	name manifest.DeviceType
}{{4, manifest.GPU}, {2, manifest.CPU}, {8, manifest.Accelerator}}

func typesIn(bits uint64) []manifest.DeviceType {
	types := []manifest.DeviceType{}
	for _, t := range deviceTypes {
		if bits&t.bit != 0 || bits == 1 {
			types = append(types, t.name)
		}
	}
	return types
}

// file returns the real path of a file that the process named.
func (r *record) file(field *path) string {
	file := text(field[:])
	if file != filepath.Base(file) && !filepath.IsAbs(file) && file != "" {
		file = filepath.Join(text(r.Folder[:]), file)
	}
	if real, err := filepath.EvalSymlinks(file); err == nil && filepath.IsAbs(file) {
		return real
	}
	return file
}

// process turns a record into facts, but for how the process ended.
func (r *record) process() *Process {
	p := &Process{
		PID: int(r.PID), Program: text(r.Program[:]), Loader: r.file(&r.Loader), Folder: text(r.Folder[:]), Libraries: texts(r.Libraries[:]),
		Finished: r.HasResult != 0, Forked: r.InFork != 0,
		Drivers: []Driver{}, Devices: []Device{}, Builds: []Build{}, Failures: []Failure{}, Unopened: []Unopened{},
	}
	if variables := texts(r.Variables[:]); len(variables) > 0 {
		p.Variables = native.Unwatched(variables)
	}
	shown := func(field []byte) string {
		return redact.Output(strings.TrimSpace(strings.ToValidUTF8(text(field), "")), p.Variables.List())
	}
	filtered, first := native.Shown(p.Variables)
	for _, d := range filled(r.Drivers[:], r.DriverCount) {
		driver := Driver{Library: r.file(&d.Library), Platforms: int(d.Platforms), Asked: typesIn(d.Asked)}
		if native.IsOurs(driver.Library) {
			driver.Library, _ = filepath.EvalSymlinks(filtered)
		}
		p.Drivers = append(p.Drivers, driver)
	}
	for _, d := range filled(r.Devices[:], r.DeviceCount) {
		device := Device{Name: shown(d.Name[:]), Type: cmp.Or(typesIn(d.Type)...), Driver: p.driver(d.Driver), Kernels: d.Kernels, ordinal: int(d.Ordinal)}
		if device.Driver != "" {
			device.Offered = d.Kernels > 0 || slices.ContainsFunc(typesIn(d.Type), func(t manifest.DeviceType) bool { return slices.Contains(p.Drivers[d.Driver-1].Asked, t) })
			if native.IsOurs(text(r.Drivers[d.Driver-1].Library[:])) {
				device.ordinal = first
			}
		}
		p.Devices, p.Kernels = append(p.Devices, device), p.Kernels+d.Kernels
	}
	for _, b := range filled(r.Builds[:], r.BuildCount) {
		p.Builds = append(p.Builds, Build{Options: shown(b.Options[:]), Log: shown(b.Log[:]), OK: b.Code == 0, device: int(b.Device)})
	}
	for _, f := range filled(r.Failures[:], r.FailureCount) {
		failure := Failure{
			State: platforms.StateFailed, Call: shown(f.Call[:]), Code: f.Code, Detail: clvalue.ErrorText(f.Code),
			Driver: p.driver(f.Driver), Final: f.Kernels == p.Kernels, device: int(f.Device),
		}
		if f.Build != 0 {
			failure.Log = shown(f.Detail[:])
			r.addBuild(&failure, f.Build)
		} else {
			failure.Kernel = shown(f.Detail[:])
		}
		p.Failures = append(p.Failures, failure)
	}
	if q := r.Refusal; q.Code != 0 {
		p.Refused = &Refusal{Call: shown(q.Call[:]), Query: q.Query, Code: q.Code, Driver: p.driver(q.Driver), Room: q.Room, Needed: q.Needed}
	}
	for _, o := range filled(r.Opens[:], r.OpenCount) {
		library, failure := r.file(&o.Name), linkerError(shown(o.Error[:]))
		switch {
		case r.HasLoader == 0:
			p.Failures = append(p.Failures, Failure{State: platforms.StateUnloadable, Call: CallOpen, Module: library, Detail: failure, Final: true})
		case o.ByLoader != 0:
			p.Drivers = append(p.Drivers, Driver{Library: library, Error: failure, Asked: typesIn(0)})
		case !slices.Contains(p.Unopened, Unopened{library, failure}):
			p.Unopened = append(p.Unopened, Unopened{library, failure})
		}
	}
	return p
}

// addBuild gives a failure the options of the build of that number, and its source if that was kept.
func (r *record) addBuild(f *Failure, number uint32) {
	if f.Call = CallBuild; number-1 < uint32(len(r.Builds)) {
		f.Options = text(r.Builds[number-1].Options[:])
	}
	if number == r.SourceBuild {
		f.Source = text(r.Source[:])
	}
}

// driver returns the library of the driver of that number, or "".
func (p *Process) driver(number uint32) string {
	if number-1 >= uint32(len(p.Drivers)) {
		return ""
	}
	return p.Drivers[number-1].Library
}
