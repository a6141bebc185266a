package store

import (
	"errors"
	"strconv"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// Generation is one whole set of plugins, with the requests that led to it.
type Generation struct {
	header
	// Number is zero for the empty set of a prefix in which nothing was ever installed.
	Number int `json:"number"`
	// Previous is the generation that was live when this one was made.
	Previous int `json:"previous,omitempty"`
	// Recovered is whether it counts as live only because the pointer is lost and it is the newest.
	Recovered bool `json:"-"`

	// App and Loader are in Portable form.
	App     string          `json:"app,omitempty"`
	Loader  string          `json:"loader,omitempty"`
	Hosts   []manifest.Host `json:"hosts,omitempty"`
	Indexes []string        `json:"indexes,omitempty"`
	Trust   []string        `json:"trust,omitempty"`
	// Site is the site-packages folder, relative to App, that holds the .pth file. It is empty if none does.
	Site string `json:"site,omitempty"`

	// Entries have dependencies first.
	Entries []Entry `json:"packages"`
}

// Entry is one package of a generation.
type Entry struct {
	// Manifest has absolute locations and no credentials.
	Manifest *manifest.Manifest `json:"manifest"`
	// Artifact, Folder and Paths are empty for a manifest that only states needs.
	Artifact string `json:"artifact,omitempty"`
	Folder   string `json:"folder,omitempty"`
	// Paths are relative to Folder.
	Paths manifest.Paths `json:"paths,omitzero"`

	// Want is nil for a package that is here only because another needs it.
	Want *manifest.Requirement `json:"want,omitempty"`
	// Source is the path or URL by which the manifest was named, if it was. It then stands in front of the indexes.
	Source string `json:"source,omitempty"`

	Status string `json:"status,omitempty"`
	// Outcome replaces Status where a look at the application, after the switch, has corrected it.
	Outcome string `json:"outcome,omitempty"`
	Device  string `json:"device,omitempty"`
	// Driver is the driver package that offers Device, if one does.
	Driver string `json:"driver,omitempty"`
}

// Build returns the installed artifact, or nil.
func (e *Entry) Build() *manifest.Artifact {
	for i := range e.Manifest.Artifacts {
		if e.Folder != "" && e.Manifest.Artifacts[i].ID == e.Artifact {
			return &e.Manifest.Artifacts[i]
		}
	}
	return nil
}

// Entry returns the package of that name, or nil.
func (g *Generation) Entry(name string) *Entry {
	for i := range g.Entries {
		if g.Entries[i].Manifest.Name == name {
			return &g.Entries[i]
		}
	}
	return nil
}

// dropCredentials takes them out of every location that the generation holds.
func (g *Generation) dropCredentials() (err error) {
	for i := range g.Indexes {
		g.Indexes[i] = redact.URL(g.Indexes[i])
	}
	for i := range g.Entries {
		e := &g.Entries[i]
		e.Source = redact.URL(e.Source)
		if e.Manifest, err = e.Manifest.Relocated(""); err != nil {
			return err
		}
	}
	return nil
}

// Live returns the live generation.
func (s *Store) Live() (*Generation, error) {
	for tried := 0; ; {
		at, err := s.readPointer()
		if err != nil || at.live == 0 {
			return &Generation{}, err
		}
		// Between the two reads, other processes may switch and then collect this generation.
		g, err := s.generation(at.live)
		if err == nil {
			g.Recovered = at.recovered
		}
		if !isAbsent(err) || at.live == tried {
			return g, err
		}
		tried = at.live
	}
}

// Previous returns the generation that g replaced, or nil if there is none or it was collected.
func (s *Store) Previous(g *Generation) (*Generation, error) {
	before, err := s.generation(g.Previous)
	if isAbsent(err) {
		return nil, nil
	}
	return before, err
}

func (s *Store) generation(number int) (*Generation, error) {
	g, path := &Generation{}, s.paths.generation(number)
	if err := readRecord(path, g); err != nil {
		return nil, err
	}
	for _, e := range g.Entries {
		if e.Manifest == nil || e.Folder != "" && (!isFolderName(e.Folder) || e.Build() == nil) {
			return nil, damaged(path, errors.New("a package lacks its manifest, build or folder"))
		}
	}
	g.Number = number
	return g, nil
}

func (s *Store) generationNumbers() []int {
	var numbers []int
	for _, id := range s.ids(generationKind) {
		if number, err := strconv.Atoi(id); err == nil && number > 0 && strconv.Itoa(number) == id {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
