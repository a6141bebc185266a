package probe

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/winsys"
)

// addRegistered adds the drivers that Windows knows of, by every route, and those of a conda environment.
func (s *driverScan) addRegistered() {
	facts := winsys.ReadRegistrations()
	s.state, _ = json.Marshal(facts) // It is plain data.
	s.vendors, s.searched = s.loader.windows.Places(), []string{winsys.DriverStore()}
	s.elevated = facts.Elevated && s.loader.windows.Variable
	s.addFilenames(facts.ReadsVariable(s.loader.windows))
	for _, entry := range facts.Entries(s.loader.windows, runtime.GOARCH) {
		if entry.Defect == platforms.DefectOtherBits {
			entry.Library = s.addLibraryPath(s.linker.find(entry.Name))
			s.entries = append(s.entries, entry)
		} else {
			s.add(entry)
		}
	}
	if s.app != nil && s.app.Kind == platforms.AppConda {
		s.addCondaFiles()
	}
	for i := range s.entries {
		if entry := &s.entries[i]; entry.Library != "" && entry.Defect == "" && is32Bit(entry.Library) {
			entry.Defect = platforms.DefectOtherBits
		}
	}
}

// addCondaFiles adds .icd files that no loader reads: activating the environment copies them into OCL_ICD_FILENAMES.
func (s *driverScan) addCondaFiles() {
	s.searched = append(s.searched, filepath.Join(s.app.Dir, "Library/etc/OpenCL/vendors"))
	for _, file := range glob(s.app.Dir, "Library/etc/OpenCL/vendors/*.icd") {
		content, _ := readICD(file)
		if name, _ := parseICD(content, true); name != "" {
			s.add(platforms.Entry{Route: platforms.RouteFile, Source: file, Name: name})
		}
	}
}

// is32Bit reports a 32-bit DLL. Arm and x64 code can share one file, so those are left to LoadLibrary.
func is32Bit(library string) bool {
	info, err := binary.Inspect(library)
	return err == nil && !slices.Contains(info.Arch, runtime.GOARCH) && (info.Arch[0] == "386" || info.Arch[0] == "arm")
}

// vendorFolders returns patterns for the display drivers' folders in the driver store, the last installed first.
func vendorFolders() (patterns []string) {
	store, folders := winsys.DriverPackages()
	installed := func(folder os.DirEntry) int64 {
		if info, err := folder.Info(); err == nil {
			return info.ModTime().UnixNano()
		}
		return 0
	}
	slices.SortStableFunc(folders, func(a, b os.DirEntry) int { return cmp.Compare(installed(b), installed(a)) })
	for _, folder := range folders {
		// AMD's files lie one level down, in a folder named after the build.
		patterns = append(patterns, filepath.Join(store, folder.Name()), filepath.Join(store, folder.Name(), "[Bb][0-9]*"))
	}
	return patterns
}
