//go:build unix

package probe

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

const maxVendorDepth = 4

// addRegistered adds the drivers that are registered with the system. Apple's framework reads none of them.
func (s *driverScan) addRegistered() {
	s.addFilenames(s.loader.readsFilenames)
	if s.loader.takesFolder() {
		s.addVendorFolders()
	} else {
		s.addFolder(systemVendors(), false, 0)
	}
}

// addVendorFolders follows the loader's rules for .icd files, then adds those that it would not see.
func (s *driverScan) addVendorFolders() {
	place := s.loader.vendors
	if s.app != nil && s.app.Vendors != "" && isFolder(place) && realPath(place) == realPath(s.app.Vendors) {
		place = s.app.Vendors // The environment was named through a link, and has not moved.
	}
	if path := s.env.Get("OPENCL_VENDOR_PATH"); path != "" && s.loader.oclICD {
		place, s.vendorsOverridden = path, true
	}
	value, isSet := s.env.Lookup("OCL_ICD_VENDORS")
	switch {
	case !isSet || value == "" && s.loader.oclICD:
		s.addFolder(place, true, 0)
	case !s.loader.oclICD || isFolder(value):
		place, s.vendorsOverridden = value, true
		s.addFolder(place, true, 0)
	case strings.HasSuffix(value, ".icd"):
		if inFolder := filepath.Join(place, value); filepath.Base(value) == value && exists(inFolder) {
			value = inFolder
		}
		place, s.vendorsOverridden = value, true
		s.addFile(place, true)
	case value == os.DevNull: // A launch that shows nothing.
		place, s.vendorsOverridden = value, true
	default:
		place, s.vendorsOverridden = value, true
		s.add(platforms.Entry{Route: platforms.RouteVariable, Source: "OCL_ICD_VENDORS", Name: value, Read: true})
	}
	s.vendors = append(s.vendors, place)
	if s.loader.wheelHome != "" && (value == "" || isFolder(value)) {
		s.vendors = append(s.vendors, filepath.Join(s.loader.wheelHome, ".libs"))
		s.addFolder(s.vendors[1], true, 0)
	}
	if !s.vendorsOverridden {
		if s.app != nil && s.app.Vendors != "" {
			s.addFolder(s.app.Vendors, false, 0) // A moved prefix's loader still reads the old place.
		}
		s.addFolder(systemVendors(), false, 0)
	}
}

func (s *driverScan) addFolder(folder string, read bool, depth int) {
	if !read && slices.Contains(s.vendors, folder) {
		return
	}
	s.searched = append(s.searched, folder)
	files, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrPermission) {
		s.entries = append(s.entries, platforms.Entry{
			Route: platforms.RouteFile, Source: folder, Read: read, Defect: platforms.DefectUnreadable, Detail: err.Error(),
		})
	}
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		if strings.HasSuffix(file.Name(), ".icd") {
			s.addFile(path, read)
		} else if read && s.loader.recursive && depth < maxVendorDepth {
			s.addFolder(path, read, depth+1)
		}
	}
}

func (s *driverScan) addFile(path string, read bool) {
	sameFile := func(e platforms.Entry) bool { return realPath(e.Source) == realPath(path) }
	if !read && slices.ContainsFunc(s.entries, sameFile) {
		return
	}
	entry := platforms.Entry{Route: platforms.RouteFile, Source: path, Read: read}
	content, err := readICD(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		entry.Name, _ = os.Readlink(path)
		entry.Detail = "the ICD file itself does not exist, or is a link to nothing"
		s.entries = append(s.entries, entry)
		return
	case err != nil:
		entry.Defect, entry.Detail = platforms.DefectUnreadable, err.Error()
	default:
		entry.Name, entry.Defect = parseICD(content, s.loader.oclICD)
	}
	s.add(entry)
}

// vendorFolders returns patterns for the folders in which vendors' installers put drivers.
func vendorFolders() []string {
	return append(rocmFolders("/opt/rocm*/"),
		"/opt/amdgpu-pro/lib*", "/opt/amdgpu-pro/lib/*-linux-gnu",
		"/opt/intel/oneapi/compiler/*/lib", "/usr/local/lib/intel-opencl", "/usr/local/nvidia/lib64", "/usr/local/lib",
	)
}
