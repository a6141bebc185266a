package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/textfile"
)

// MaxIndexSize is the most bytes that an index.json or a lock may have.
const MaxIndexSize = 256 << 20

// The values of "kind" in an index file.
const (
	kindIndex = "index"
	kindLock  = "lock"
)

// Lock is a small index of pinned releases, each with all its artifacts, so that builds are chosen on the target.
// It may hold several versions of one name, for machines that need different ones.
type Lock struct {
	// Wants is what was asked for. The other plugins in Index are dependencies.
	Wants []Requirement
	Index *Index
	// origins holds, by NAME@VERSION, the location of the index or manifest that a release was taken from.
	// If it is nil, the manifests' own origins stand for it.
	origins map[string]string
}

// OriginOf returns the location of the index or the manifest that a release was taken from, or "" if it is not known.
func (l *Lock) OriginOf(r *Release) string {
	if l.origins != nil {
		return l.origins[releaseID(r)]
	}
	if m, err := r.Manifest(); err == nil {
		return m.Origin
	}
	return ""
}

// SetOrigin makes one location the origin of all the lock's releases.
func (l *Lock) SetOrigin(location string) {
	l.origins = map[string]string{}
	for _, name := range l.Index.Names() {
		for _, r := range l.Index.Releases(name) {
			l.origins[releaseID(r)] = location
		}
	}
}

func releaseID(r *Release) string { return r.Name + "@" + r.Version.String() }

// indexFile is what the entries of one index.json or lock share.
type indexFile struct {
	// name is the file for findings, and origin for locating artifacts.
	name, origin string
	// These cache parsed values by their text, as the same few come up in entry after entry.
	ranges, floors, versions sync.Map
}

// ParseIndex reads an index.json or a lock. It finds only where each plugin's entries lie, and decodes them
// when they are asked for, so it keeps data, which the caller must not change.
func ParseIndex(data []byte, origin string) (*Index, error) {
	x, _, err := parseIndexFile(data, origin, kindIndex)
	return x, err
}

// ParseLock reads a lock. Like ParseIndex, it keeps data.
func ParseLock(data []byte, origin string) (*Lock, error) {
	x, header, err := parseIndexFile(data, origin, kindLock)
	if err != nil {
		return nil, err
	}
	if header["wants"] == nil {
		return nil, invalidFile(origin, `is not a lock, as it has no "wants"`).
			WithFix("give it as an index, or write a lock with resolve -o")
	}
	lock := &Lock{Index: x}
	if err := json.Unmarshal(header["wants"], &lock.Wants); err != nil {
		return nil, invalidFile(origin, `has invalid "wants": %v`, err)
	}
	var refs map[string]string
	_ = json.Unmarshal(header["origins"], &refs) // They serve only to learn of yanks, so the lock works without them.
	lock.origins = map[string]string{}
	for id, ref := range refs {
		lock.origins[id], _ = locate(absolute(origin), ref)
	}
	return lock, nil
}

func invalidFile(origin, format string, args ...any) *Error {
	failure := Errorf(CodeManifestInvalid, "%s %s", redact.URL(origin), fmt.Sprintf(format, args...))
	failure.Findings[0].File = redact.URL(origin)
	return failure
}

func tooLarge(origin string) error {
	return invalidFile(origin, "is larger than the limit of %s for an index or a lock", Size(MaxIndexSize))
}

// parseIndexFile returns a file's plugins, and the text under each of its other keys.
func parseIndexFile(data []byte, origin, kind string) (*Index, map[string][]byte, error) {
	if len(data) > MaxIndexSize {
		return nil, nil, tooLarge(origin)
	}
	if !bytes.HasPrefix(data, []byte("{")) || !utf8.Valid(data) { // What Marshal wrote needs no copy.
		var err error
		if data, err = textfile.Decode(data); err != nil {
			return nil, nil, invalidFile(origin, "cannot be read as a clresolve %s: %v", kind, err)
		}
	}
	file := &indexFile{name: redact.URL(origin), origin: absolute(origin)}
	var listings []*listing
	header := map[string][]byte{}
	c := &cursor{data: data}
	isObject, hasPlugins := c.peek() == '{', false
	whole := c.object(func(key string) bool {
		if key != "plugins" || c.peek() != '{' {
			header[key] = c.skip()
			return json.Valid(header[key])
		}
		hasPlugins = true
		return c.object(func(name string) bool {
			l := &listing{name: name, file: file}
			l.raw, l.onePerLine = c.skipListing()
			listings = append(listings, l)
			return l.raw != nil
		})
	})
	schema, err := parseSchema(string(header["schema"]))
	switch {
	case schema > SchemaVersion:
		failure := newerSchema(kind+" "+file.name, schema)
		failure.Findings[0].File = file.name
		return nil, nil, failure
	case isObject && (!whole || c.peek() != 0):
		line := 1 + bytes.Count(data[:c.offset], []byte("\n"))
		return nil, nil, invalidFile(origin, "is damaged or cut short: it is not valid JSON from line %d", line)
	case err != nil || !hasPlugins:
		return nil, nil, invalidFile(origin, `is not a clresolve %s, which is a JSON object with "schema" and "plugins"`, kind)
	}
	x := &Index{plugins: make(map[string]*listing, len(listings))}
	for _, l := range listings {
		if l.name, err = parseName(l.name); err != nil {
			x.skipped = append(x.skipped, invalidFile(origin, "lists a plugin whose name cannot be used: %v", err).Findings...)
		} else if x.plugins[l.name] != nil {
			return nil, nil, invalidFile(origin, "lists %s twice", l.name)
		} else {
			x.plugins[l.name] = l
		}
	}
	return x, header, nil
}

// skipListing passes over a plugin's releases. It returns their text, or nil if that is cut short,
// and whether they stand one to a line.
func (c *cursor) skipListing() (raw []byte, onePerLine bool) {
	c.peek()
	start := c.offset
	length := entryLines(c.data[start:], nil)
	if length == 0 {
		return c.skip(), false
	}
	c.offset += length
	return c.data[start:c.offset], true
}

// entries gives visit each version and its entry, and reports whether the listing is well formed.
func (l *listing) entries(visit func(version string, entry []byte)) bool {
	if l.onePerLine {
		return entryLines(l.raw, visit) > 0
	}
	c := &cursor{data: l.raw}
	return c.object(func(version string) bool {
		entry := c.skip()
		visit(version, entry)
		return entry != nil
	})
}

// entryLines is the fast way through a plugin's releases as Index.Marshal lays them out, one to a line.
// No JSON string holds a line break, so looking for those is enough, and is many times faster than following
// quotes and brackets. It returns the length of the object, or 0 if it is laid out in any other way.
func entryLines(data []byte, visit func(version string, entry []byte)) int {
	rest, more := bytes.CutPrefix(data, []byte("{\n"))
	if !more {
		return 0
	}
	for more {
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte("\n"))
		line, more = bytes.CutSuffix(line, []byte(","))
		key, entry, _ := bytes.Cut(line, []byte(":"))
		if len(key) < 2 || key[0] != '"' || key[len(key)-1] != '"' ||
			!bytes.HasPrefix(entry, []byte(`{"schema":`)) || entry[len(entry)-1] != '}' {
			return 0
		}
		if visit != nil {
			visit(string(key[1:len(key)-1]), entry)
		}
	}
	if !bytes.HasPrefix(rest, []byte("}")) {
		return 0
	}
	return len(data) - len(rest) + 1
}

// split returns a listing's releases. An entry with no readable version becomes an invalid 0.0.0, so that it is
// reported.
func (f *indexFile) split(l *listing) []*Release {
	var releases []*Release
	damaged := func(problem any) {
		invalid := invalidFile(f.name, "has a damaged entry for %s: %v", l.name, problem)
		releases = append(releases, &Release{Name: l.name, Version: semver.New(0, 0, 0, "", ""), invalid: invalid})
	}
	if !l.entries(func(text string, entry []byte) {
		if version, err := parseCached(&f.versions, text, parseVersion); err != nil {
			damaged(err)
		} else {
			releases = append(releases, &Release{Name: l.name, Version: version, file: f, raw: entry})
		}
	}) {
		damaged("it is not a JSON object of versions")
	}
	slices.SortStableFunc(releases, newestFirst)
	unique := releases[:0]
	for _, r := range releases {
		if last := len(unique) - 1; last < 0 || !unique[last].Version.Equal(r.Version) {
			unique = append(unique, r)
		} else if !bytes.Equal(unique[last].raw, r.raw) {
			unique[last] = &Release{Name: r.Name, Version: r.Version, invalid: clash(unique[last], r)}
		}
	}
	return unique
}

// decode fills in a release from its entry, which gets the same checks as a manifest in a file of its own.
func (f *indexFile) decode(r *Release) {
	d := &decoder{document: &document{file: f.name}, ranges: &f.ranges, floors: &f.floors}
	if len(r.raw) > MaxSize {
		d.failf(position{}, "the entry is larger than the limit of %s for a manifest", Size(MaxSize))
	} else {
		d.readJSON(r.raw, position{})
	}
	m := d.manifest()
	if len(d.mistakes) == 0 && (m.Name != r.Name || !m.Version.Equal(r.Version)) {
		d.failf(position{}, "the entry holds the manifest of %s %s", m.Name, m.Version)
	}
	for i := range d.mistakes {
		d.mistakes[i].Plugin = r.Name
		d.mistakes[i].Summary = fmt.Sprintf("%s %s: %s", r.Name, r.Version, d.mistakes[i].Summary)
	}
	if r.invalid, r.unknownKey = d.err(), d.unknownKey; r.invalid == nil {
		m.Origin, r.manifest = f.origin, m
	}
}
