package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Marshal returns the index.json for a file stored at dest (see [Manifest.Relocated]). The same releases always
// give the same bytes. It fails if any entry is invalid or was left out, and lists the mistakes in all of them.
func (x *Index) Marshal(dest string) ([]byte, error) {
	return x.marshal(fmt.Sprintf(`"kind":%q`, kindIndex), dest)
}

// Marshal returns the lock for a file stored at dest, as [Index.Marshal] does, but indented to read well in a diff.
func (l *Lock) Marshal(dest string) ([]byte, error) {
	wants := []string{}
	for _, want := range l.Wants {
		wants = append(wants, want.String())
	}
	slices.Sort(wants)
	encoded, err := encode(slices.Compact(wants))
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for _, name := range l.Index.Names() {
		for _, r := range l.Index.Releases(name) {
			if origin := l.OriginOf(r); origin != "" && origin != absolute(dest) {
				refs[releaseID(r)] = refTo(origin, absolute(dest))
			}
		}
	}
	origins, err := encode(refs)
	if err != nil {
		return nil, err
	}
	compact, err := l.Index.marshal(fmt.Sprintf(`"kind":%q,"wants":%s,"origins":%s`, kindLock, encoded, origins), dest)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	if err = json.Indent(&indented, compact, "", "  "); indented.Len() > MaxIndexSize {
		return nil, tooLargeToWrite(dest)
	}
	return indented.Bytes(), err
}

// marshal writes one release to a line, the layout that entryLines reads fastest.
func (x *Index) marshal(header, dest string) ([]byte, error) {
	var mistakes []Finding
	if x != nil {
		mistakes = slices.Clone(x.skipped)
	}
	file := &indexFile{name: dest}
	out := fmt.Appendf(nil, `{"schema":%d,%s,"plugins":{`, SchemaVersion, header)
	for i, name := range x.Names() {
		out = fmt.Appendf(out, "%s\n%q:{", separator(i), name)
		for j, r := range x.Releases(name) {
			entry, err := r.entry(file)
			if invalid, ok := errors.AsType[*Error](err); ok {
				mistakes = append(mistakes, invalid.Findings...)
			} else if err != nil {
				return nil, err
			}
			out = fmt.Appendf(out, "%s\n%q:%s", separator(j), r.Version, entry)
		}
		out = append(out, "\n}"...)
	}
	if len(mistakes) > 0 {
		return nil, &Error{Findings: mistakes}
	}
	if out = append(out, "\n}}\n"...); len(out) > MaxIndexSize {
		return nil, tooLargeToWrite(dest)
	}
	return out, nil
}

func tooLargeToWrite(dest string) error {
	return invalidFile(dest, "would be larger than the limit of %s for an index or a lock", Size(MaxIndexSize))
}

func separator(i int) string { return strings.Repeat(",", min(i, 1)) }

// entry returns the release's JSON for a file. It reads that back, since a manifest built in Go has had no checks.
func (r *Release) entry(file *indexFile) ([]byte, error) {
	m, err := r.Manifest()
	if err != nil {
		return nil, r.invalid // When building an index, an unknown key is a mistake.
	}
	if m, err = m.Relocated(file.name); err != nil {
		return nil, err
	}
	data, err := encode(m)
	if err != nil {
		return nil, err
	}
	reread := &Release{Name: strings.ToLower(r.Name), Version: r.Version, raw: data}
	file.decode(reread)
	return data, reread.invalid
}
