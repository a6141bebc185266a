// Package machinefile reads and writes descriptions of machines other than the one at hand:
// machine files, nodes' reports, bug reports, clinfo's output and the built-in fleet of modelled machines.
package machinefile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clresolve/clresolve/internal/hostlist"
	"github.com/clresolve/clresolve/internal/machinefile/clinfo"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Named is a machine and a short name for it: its name in the fleet, its node's, or its file's without the suffix.
type Named struct {
	Name    string
	Machine *platforms.Machine
	// Node is nil unless the file is a node's report.
	Node *Node
	// Unreadable is true of a file among nodes' reports that is cut short or closed. Node then has only its name.
	Unreadable bool
}

// Load reads a file as Parse does or, if there is no such file, the fleet machine of that name.
// goos and arch, in any usual spelling, fill in what the machine lacks; either may be empty.
func Load(nameOrPath, goos, arch string) (*platforms.Machine, error) {
	named, err := load(nameOrPath, goos, arch)
	if err = cmp.Or(err, named.lacksMachine()); err != nil {
		return nil, err
	}
	return named.Machine, nil
}

func load(nameOrPath, goos, arch string) (named Named, err error) {
	if info, statErr := os.Stat(nameOrPath); statErr == nil && !info.IsDir() {
		named, err = readFile(nameOrPath, info.Size())
	} else {
		named.Machine, err = builtIn(nameOrPath, statErr)
	}
	if named.Name = nameOrPath; err == nil && named.Machine != nil {
		err = Fill(named.Machine, goos, arch)
	}
	return named, err
}

func (n Named) lacksMachine() error {
	if n.Machine != nil || n.Node == nil {
		return nil
	}
	return manifest.Errorf(manifest.CodeUsage, "the report of %s holds no machine, as its check did not get that far", n.Node.Name)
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

// builtIn returns the fleet machine of a name that is no file. err is what came of looking for that file.
func builtIn(name string, err error) (*platforms.Machine, error) {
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

func readFile(path string, size int64) (Named, error) {
	data := bytes.NewBuffer(make([]byte, 0, min(size, MaxSize)+bytes.MinRead))
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		_, err = data.ReadFrom(io.LimitReader(file, MaxSize+1))
	}
	if err != nil {
		return Named{}, manifest.Errorf(manifest.CodeUsage, "cannot read the machine file: %w", err)
	}
	named, err := parseReport(data.Bytes())
	if named.Machine == nil && named.Node == nil && err == nil {
		named.Machine, err = Parse(data.Bytes())
	}
	if failure, ok := errors.AsType[*manifest.Error](err); ok {
		// Only a finding with a position is shown under its file's name.
		if finding := &failure.Findings[0]; finding.Line > 0 {
			finding.File = path
		} else {
			finding.Summary = path + ": " + finding.Summary
		}
	}
	return named, err
}

// LoadAll loads each argument as Load does, and in place of a folder the machines in it, in order of name.
// Other kinds of file in a folder are passed over, but a .txt, .log or .out file must be a machine.
func LoadAll(args []string, goos, arch string) ([]Named, error) {
	all, err := LoadReports(args, goos, arch)
	for _, named := range all {
		if err := named.lacksMachine(); err != nil {
			return nil, err
		}
	}
	return all, err
}

// LoadReports is LoadAll, but keeps the reports of nodes that got no facts. Their Machine is nil.
func LoadReports(args []string, goos, arch string) ([]Named, error) {
	var all []Named
	for _, arg := range args {
		paths, isFolder, err := expand(arg)
		if err != nil {
			return nil, err
		}
		before := len(all)
		loaded, failures := loadEach(paths, goos, arch)
		isCluster := isFolder && slices.ContainsFunc(loaded, func(n Named) bool { return n.Node != nil })
		for i, err := range failures {
			if node, isJSON := strings.CutSuffix(filepath.Base(paths[i]), ".json"); err != nil && isCluster && isJSON && hostlist.IsName(node) && !errors.Is(err, clinfo.ErrUnrecognized) {
				loaded[i], err = Named{Node: &Node{Name: node}, Unreadable: true}, nil
			}
			meant := slices.Contains([]string{".txt", ".log", ".out"}, strings.ToLower(filepath.Ext(paths[i])))
			if isFolder && !meant && errors.Is(err, clinfo.ErrUnrecognized) {
				continue
			}
			if err != nil {
				return nil, err
			}
			all = append(all, loaded[i])
		}
		if len(all) == before {
			return nil, manifest.Errorf(manifest.CodeUsage, "the folder %s holds no machine file and no clinfo output", arg)
		}
	}
	shorten(all)
	return all, nil
}

// loadEach reads several files at a time, as a cluster's are many and lie on a network file system.
func loadEach(paths []string, goos, arch string) ([]Named, []error) {
	const atOnce = 8
	loaded, failures := make([]Named, len(paths)), make([]error, len(paths))
	var lists sync.Map
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, path := range paths {
		group.Go(func() error {
			loaded[i], failures[i] = load(path, goos, arch)
			loaded[i].share(&lists)
			return nil
		})
	}
	_ = group.Wait()
	return loaded, failures
}

// share swaps the long lists for equal ones that were read before. They are most of a machine's memory.
func (n Named) share(lists *sync.Map) {
	if n.Node != nil {
		peers, _ := lists.LoadOrStore([1]string{n.Node.Peers}, n.Node.Peers)
		n.Node.Peers = peers.(string)
	}
	for i := 0; n.Machine != nil && i < len(n.Machine.Devices); i++ {
		for _, list := range []*[]string{&n.Machine.Devices[i].Extensions, &n.Machine.Devices[i].Features} {
			if len(*list) > 1 {
				first, _ := lists.LoadOrStore(strings.Join(*list, " "), slices.Clip(*list))
				*list = first.([]string)
			}
		}
	}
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
		if named.Node != nil {
			all[i].Name = named.Node.Name
		} else if short := stem(named.Name); uses[short] == 1 && short != "" {
			all[i].Name = short
		}
	}
}
