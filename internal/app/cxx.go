package app

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
)

// CXXRuntime returns the libstdc++ that the software has loaded by the time it calls OpenCL, or "".
func (s *Software) CXXRuntime() string {
	const name = "libstdc++.so.6"
	binding := s.Binding()
	files := []string{binding.Path}
	if rules := binding.Profile.Software; rules.Distributions != nil {
		if !binding.Installed {
			return binding.Env.findLibrary(name) // Python's bindings are written in C++.
		}
		files = nil
		for _, module := range rules.Modules {
			files = slices.Concat(files, glob(filepath.Join(binding.Path, module), "*.so"), glob(filepath.Join(binding.Path, module, "lib"), "*.so"),
				glob(binding.Path, module+".*so"))
		}
	}
	for _, file := range files {
		info, err := binary.Inspect(file)
		if err != nil {
			continue
		}
		for library := range withLibraries(s.Env.Variables, file, info) {
			if strings.HasPrefix(filepath.Base(library), name) {
				return library
			}
		}
	}
	return ""
}
