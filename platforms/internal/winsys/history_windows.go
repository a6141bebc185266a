package winsys

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/platforms"
)

// AddHistory records what no driver can be asked: each card's earlier driver, the drivers' recent crashes, the services
// that use OpenCL, and whether 32-bit programs have a loader.
func AddHistory(m *platforms.Machine) {
	infs, events := storedINFs(), recentCrashes()
	for i := range m.Hardware.Cards {
		card := &m.Hardware.Cards[i]
		card.EarlierDriver = Predecessor(*card, fmt.Sprintf("VEN_%04X&DEV_%04X", card.VendorID, card.DeviceID), infs)
	}
	for i := range m.Drivers {
		m.Drivers[i].Crashes = CrashesIn(m.Drivers[i].Library, events)
	}
	m.Services = services(m.App)
	_, err := os.Stat(filepath.Join(os.Getenv("SystemRoot"), "SysWOW64", "OpenCL.dll"))
	m.System.Loader32 = new(err == nil)
}

// DriverPackages returns the display drivers' folders in the driver store. It keeps earlier releases too.
func DriverPackages() (store string, folders []os.DirEntry) {
	store = DriverStore()
	all, _ := os.ReadDir(store)
	for _, folder := range all {
		if IsDriverPackage(folder.Name()) {
			folders = append(folders, folder)
		}
	}
	return store, folders
}

func storedINFs() (infs []string) {
	const largest = 8 << 20
	store, folders := DriverPackages()
	for _, folder := range folders {
		name, _, _ := strings.Cut(folder.Name(), ".inf_") // The processor and a hash follow.
		data, _ := textfile.ReadStart(filepath.Join(store, folder.Name(), name+".inf"), largest)
		infs = append(infs, string(textfile.DecodeLossy(data)))
	}
	return infs
}

// recentCrashes returns the last fortnight's Application Error events, the newest first. Any user may read that log.
func recentCrashes() (events []string) {
	const (
		query                                   = "*[System[Provider[@Name='Application Error'] and EventID=1000 and TimeCreated[timediff(@SystemTime) <= 1209600000]]]"
		ofChannel, newestFirst, asXML, patience = 0x1, 0x200, 1, 1000
	)
	log := windows.NewLazySystemDLL("wevtapi.dll")
	open, next, render, release := log.NewProc("EvtQuery"), log.NewProc("EvtNext"), log.NewProc("EvtRender"), log.NewProc("EvtClose")
	if open.Find() != nil || next.Find() != nil || render.Find() != nil || release.Find() != nil {
		return nil
	}
	// Only the thread that made a query may use it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	results, _, _ := open.Call(0, uintptr(unsafe.Pointer(windows.StringToUTF16Ptr("Application"))), uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(query))), ofChannel|newestFirst)
	if results == 0 {
		return nil
	}
	var handles [128]uintptr
	var count, size, properties uint32
	_, _, _ = next.Call(results, uintptr(len(handles)), uintptr(unsafe.Pointer(&handles)), patience, 0, uintptr(unsafe.Pointer(&count)))
	text := make([]uint16, 1<<13)
	for _, event := range handles[:count] {
		done, _, _ := render.Call(0, event, asXML, uintptr(2*len(text)), uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&properties)))
		if uint32(done) != 0 {
			events = append(events, windows.UTF16ToString(text))
		}
		_, _, _ = release.Call(event)
	}
	_, _, _ = release.Call(results)
	return events
}

// knownServices compute with OpenCL. Those marked true use no GPU as a service, as their makers say.
var knownServices = map[string]bool{"boinc": true, "folding@home client": true, "jellyfinserver": false}

// services returns the known services and those that start a program of the application, which may be nil.
func services(app *platforms.App) (found []platforms.Service) {
	const path, disabled = `SYSTEM\CurrentControlSet\Services`, 4
	all, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.ENUMERATE_SUB_KEYS)
	if err != nil {
		return nil
	}
	defer all.Close()
	names, _ := all.ReadSubKeyNames(0)
	for _, name := range names {
		noGPU, isKnown := knownServices[strings.ToLower(name)]
		if !isKnown && app == nil {
			continue
		}
		key, err := registry.OpenKey(all, name, registry.QUERY_VALUE)
		if err != nil {
			continue
		}
		command, _ := registry.ExpandString(firstString(key, "ImagePath"))
		ofApp := app != nil && strings.Contains(strings.ToLower(command), strings.ToLower(app.Dir)+`\`)
		if start, _, _ := key.GetIntegerValue("Start"); start != disabled && (isKnown || ofApp) {
			account := firstString(key, "ObjectName") // It may start with a domain.
			found = append(found, platforms.Service{Account: account[strings.LastIndex(account, `\`)+1:], Unit: name, OfApp: ofApp, NoGPU: noGPU})
		}
		key.Close()
	}
	return found
}

// DriverStore returns the folder in which Windows keeps every driver package.
func DriverStore() string {
	return filepath.Join(os.Getenv("SystemRoot"), "System32", "DriverStore", "FileRepository")
}
