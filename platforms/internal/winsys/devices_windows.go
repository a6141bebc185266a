package winsys

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

var (
	displayClass   = windows.GUID{Data1: 0x4d36e968, Data2: 0xe325, Data3: 0x11ce, Data4: [8]byte{0xbf, 0xc1, 0x08, 0x00, 0x2b, 0xe1, 0x03, 0x18}}
	componentClass = windows.GUID{Data1: 0x5c4c3332, Data2: 0x344d, Data3: 0x483c, Data4: [8]byte{0x87, 0x39, 0x25, 0x9e, 0x93, 0x4c, 0x9c, 0xc8}}

	parentOf   = windows.NewLazySystemDLL("cfgmgr32.dll").NewProc("CM_Get_Parent")
	propertyOf = windows.NewLazySystemDLL("setupapi.dll").NewProc("SetupDiGetDevicePropertyW")
)

// node is a device in a list that is still open.
type node struct {
	list windows.DevInfo
	data *windows.DevInfoData
}

// setupAPI lets one goroutine list devices at a time. A probe and a fingerprint may overlap, and Wine's SetupAPI fills
// a global table with no lock, which now and then kills the process.
var setupAPI sync.Mutex

// eachDevice visits the present devices of a class or, where that is nil, of a bus.
// The registry alone would also give hardware that was removed long ago.
func eachDevice(class *windows.GUID, bus string, visit func(node)) error {
	setupAPI.Lock()
	defer setupAPI.Unlock()
	flags := windows.DIGCF_PRESENT
	if class == nil {
		flags |= windows.DIGCF_ALLCLASSES
	}
	list, err := windows.SetupDiGetClassDevsEx(class, bus, 0, flags, 0, "")
	if err != nil {
		return err
	}
	defer list.Close()
	for i := 0; ; i++ {
		data, err := list.EnumDeviceInfo(i)
		if errors.Is(err, windows.ERROR_NO_MORE_ITEMS) {
			return nil
		} else if err != nil {
			return err
		}
		visit(node{list, data})
	}
}

func displays() (devices []Device, err error) {
	var instances []windows.DEVINST
	err = eachDevice(&displayClass, "", func(n node) {
		devices, instances = append(devices, n.read()), append(instances, n.data.DevInst)
	})
	// The loader turns to the components only of an adapter that names no driver itself.
	if parentOf.Find() == nil && slices.ContainsFunc(devices, func(d Device) bool { return d.Driver == "" }) {
		_ = eachDevice(&componentClass, "", func(n node) {
			var parent windows.DEVINST
			failure, _, _ := parentOf.Call(uintptr(unsafe.Pointer(&parent)), uintptr(n.data.DevInst), 0)
			if i := slices.Index(instances, parent); uint32(failure) == 0 && i >= 0 {
				devices[i].Components = append(devices[i].Components, n.read())
			}
		})
	}
	return devices, err
}

// driverlessCards finds the display controllers that belong to no class, as a laptop's second GPU does until it
// has a driver.
func driverlessCards(known []Device) (devices []Device) {
	_ = eachDevice(nil, "PCI", func(n node) {
		isDisplay := func(id string) bool { return strings.HasPrefix(strings.ToUpper(id), `PCI\CC_03`) }
		if ids, _ := property[[]string](n, windows.SPDRP_COMPATIBLEIDS); !slices.ContainsFunc(ids, isDisplay) {
			return
		}
		if device := n.read(); !slices.ContainsFunc(known, func(d Device) bool { return strings.EqualFold(d.ID, device.ID) }) {
			devices = append(devices, device)
		}
	})
	return devices
}

func property[T any](n node, which windows.SPDRP) (T, bool) {
	answer, _ := n.list.DeviceRegistryProperty(n.data, which)
	value, present := answer.(T)
	return value, present
}

// read leaves empty what the device does not have.
func (n node) read() (d Device) {
	text := func(which windows.SPDRP) string {
		value, _ := property[string](n, which)
		return value
	}
	number := func(which windows.SPDRP) *uint32 {
		if value, present := property[uint32](n, which); present {
			return &value
		}
		return nil
	}
	d.ID, _ = n.list.DeviceInstanceID(n.data)
	d.Name = cmp.Or(text(windows.SPDRP_FRIENDLYNAME), text(windows.SPDRP_DEVICEDESC))
	d.Service, d.Key = text(windows.SPDRP_SERVICE), text(windows.SPDRP_DRIVER)
	d.Bus, d.Slot = number(windows.SPDRP_BUSNUMBER), number(windows.SPDRP_ADDRESS)
	if windows.CM_Get_DevNode_Status(&d.Status, &d.Problem, n.data.DevInst, 0) != nil || d.Status&windows.DN_HAS_PROBLEM == 0 {
		d.Problem = 0
	}
	handle, err := n.list.OpenDevRegKey(n.data, windows.DICS_FLAG_GLOBAL, 0, windows.DIREG_DRV, registry.QUERY_VALUE)
	if err != nil {
		return d
	}
	key := registry.Key(handle)
	defer key.Close()
	d.DriverVersion, d.Driver, d.Driver32 = firstString(key, "DriverVersion"), firstString(key, driverValue), firstString(key, driverValue32)
	d.DriverDate, d.Installed = firstString(key, "DriverDate"), n.installed()
	return d
}

// installed reads DEVPKEY_Device_InstallDate, whose type package windows does not know.
func (n node) installed() string {
	key := windows.DEVPROPKEY{PID: 100, FmtID: windows.DEVPROPGUID{Data1: 0x83da6326, Data2: 0x97a6, Data3: 0x4088, Data4: [8]byte{0x94, 0x53, 0xa1, 0x92, 0x3f, 0x57, 0x3b, 0x29}}}
	var kind windows.DEVPROPTYPE
	var when windows.Filetime
	_, _, _ = propertyOf.Call(uintptr(n.list), uintptr(unsafe.Pointer(n.data)), uintptr(unsafe.Pointer(&key)),
		uintptr(unsafe.Pointer(&kind)), uintptr(unsafe.Pointer(&when)), unsafe.Sizeof(when), 0, 0)
	if kind != windows.DEVPROP_TYPE_FILETIME || when == (windows.Filetime{}) {
		return ""
	}
	return time.Unix(0, when.Nanoseconds()).Format(time.DateOnly)
}

func firstString(key registry.Key, name string) string {
	if list, _, _ := key.GetStringsValue(name); len(list) > 0 {
		return list[0]
	}
	text, _, _ := key.GetStringValue(name)
	return text
}
