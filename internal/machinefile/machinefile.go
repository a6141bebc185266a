// Package machinefile reads and writes descriptions of machines other than the one at hand:
// machine files, bug reports, clinfo's output and the built-in fleet of modelled machines.
package machinefile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/machinefile/clinfo"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Named is a machine and a short name for it: its name in the fleet, or its file's without the suffix.
type Named struct {
	Name    string
	Machine *platforms.Machine
}

// Load reads a file as Parse does or, if there is no such file, the fleet machine of that name.
// goos and arch, in any usual spelling, fill in what the machine lacks; either may be empty.
func Load(nameOrPath, goos, arch string) (*platforms.Machine, error) {
	m, err := fileOrFleet(nameOrPath)
	if err == nil {
		err = Fill(m, goos, arch)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Fill gives a machine the system and architecture that it lacks, in any usual spelling. Either may be empty.
func Fill(m *platforms.Machine, goos, arch string) (err error) {
	if goos != "" {
		goos, err = manifest.NormalizeOS(goos)
	}
	if arch != "" && err == nil {
		arch, err = manifest.NormalizeArch(arch)
	}
	if err != nil {
		return manifest.Errorf(manifest.CodeUsage, "%w", err)
	}
	m.OS, m.Arch = cmp.Or(m.OS, goos), cmp.Or(m.Arch, arch)
	return nil
}

func fileOrFleet(name string) (*platforms.Machine, error) {
	info, err := os.Stat(name)
	if err == nil && !info.IsDir() {
		return readFile(name)
	}
	if m := fleetMachine(strings.ToLower(name)); m != nil {
		return m, nil
	}
	switch {
	case err == nil:
		return nil, manifest.Errorf(manifest.CodeUsage, "%s is a folder, and one machine is needed here", name)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, manifest.Errorf(manifest.CodeUsage, "cannot read the machine file: %w", err)
	case filepath.Base(name) != name || filepath.Ext(name) != "":
		return nil, manifest.Errorf(manifest.CodeUsage, "there is no machine file %s", name)
	}
	near := wordlist.Nearest(name, fleetNames())
	if len(near) == 0 {
		near = slices.DeleteFunc(fleetNames(), func(known string) bool { return !strings.Contains(known, strings.ToLower(name)) })
	}
	if len(near) > 0 {
		return nil, manifest.Errorf(manifest.CodeUsage, "there is no machine file or fleet machine %q; did you mean %s?", name, wordlist.Join(near, "or"))
	}
	return nil, manifest.Errorf(manifest.CodeUsage, "there is no machine file or fleet machine %q", name).
		WithFix("give a file, or one of the fleet machines " + wordlist.Join(fleetNames(), "or"))
}

func readFile(path string) (*platforms.Machine, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "cannot read the machine file: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "cannot read the machine file: %w", err)
	}
	m, err := Parse(data)
	if failure, ok := errors.AsType[*manifest.Error](err); ok {
		// Only a finding with a position is shown under its file's name.
		if finding := &failure.Findings[0]; finding.Line > 0 {
			finding.File = path
		} else {
			finding.Summary = path + ": " + finding.Summary
		}
	}
	return m, err
}

// LoadAll loads each argument as Load does, and in place of a folder the machines in it, in order of name.
// Other kinds of file in a folder are passed over, but a .txt, .log or .out file must be a machine.
func LoadAll(args []string, goos, arch string) ([]Named, error) {
	var all []Named
	for _, arg := range args {
		paths, isFolder, err := expand(arg)
		if err != nil {
			return nil, err
		}
		before := len(all)
		for _, path := range paths {
			m, err := Load(path, goos, arch)
			meant := slices.Contains([]string{".txt", ".log", ".out"}, strings.ToLower(filepath.Ext(path)))
			if isFolder && !meant && errors.Is(err, clinfo.ErrUnrecognized) {
				continue
			}
			if err != nil {
				return nil, err
			}
			all = append(all, Named{path, m})
		}
		if len(all) == before {
			return nil, manifest.Errorf(manifest.CodeUsage, "the folder %s holds no machine file and no clinfo output", arg)
		}
	}
	shorten(all)
	return all, nil
}

func expand(arg string) (paths []string, isFolder bool, err error) {
	if info, err := os.Stat(arg); err != nil || !info.IsDir() {
		return []string{arg}, false, nil
	}
	entries, err := os.ReadDir(arg)
	if err != nil {
		return nil, true, manifest.Errorf(manifest.CodeUsage, "cannot read the folder of machines: %w", err)
	}
	for _, entry := range entries {
		path := filepath.Join(arg, entry.Name())
		if info, err := os.Stat(path); !strings.HasPrefix(entry.Name(), ".") && (err != nil || info.Mode().IsRegular()) {
			paths = append(paths, path)
		}
	}
	return paths, true, nil
}

// shorten replaces each path with its file's stem, unless two machines would then have one name.
func shorten(all []Named) {
	stem := func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
	uses := map[string]int{}
	for _, named := range all {
		uses[stem(named.Name)]++
	}
	for i, named := range all {
		if short := stem(named.Name); uses[short] == 1 && short != "" {
			all[i].Name = short
		}
	}
}
