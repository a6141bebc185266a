package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
)

// pointer is the file that says which generation is live. It is lines of text, not JSON, because every start
// of the application's Python reads it.
type pointer struct {
	live int
	// last is the highest generation that was ever live. A record above it is a killed run's.
	last int
	// recovered is whether the file is missing or damaged, and the numbers come from the generations' records.
	recovered bool
}

const pointerFormat = "clresolve-prefix %d\nlive %d\nlast %d\n"

func (s *Store) readPointer() (pointer, error) {
	path := s.paths.pointer()
	data, err := durable.ReadFile(path)
	if isAbsent(err) {
		return s.recoverPointer(), nil
	} else if err != nil {
		return pointer{}, unreadable(path, err)
	}
	var at pointer
	var found int
	_, err = fmt.Sscanf(string(data), pointerFormat, &found, &at.live, &at.last)
	switch {
	case found > format:
		return pointer{}, tooNew(path, found)
	case err == nil && 1 <= at.live && at.live <= at.last:
		return at, nil
	}
	if at = s.recoverPointer(); !at.recovered {
		return at, damaged(path, errors.New("it names no generation"))
	}
	return at, nil
}

// recoverPointer takes the newest generation for the live one. That is a whole set, as a record is written only
// after its packages. A first install that has not switched yet has no pointer either, and leaves a mark to say so.
func (s *Store) recoverPointer() pointer {
	newest := slices.Max(append(s.generationNumbers(), 0))
	if newest == 0 || newest == 1 && exists(s.paths.firstInstall()) {
		return pointer{}
	}
	return pointer{live: newest, last: newest, recovered: true}
}

// restorePointer writes a recovered pointer back.
func (t *Tx) restorePointer() error {
	at, err := t.readPointer()
	if err != nil || !at.recovered {
		return err
	}
	live, err := t.generation(at.live)
	if err != nil {
		return err
	}
	return t.writePointer(live, at.last)
}

func (s *Store) writePointer(g *Generation, last int) error {
	var text strings.Builder
	fmt.Fprintf(&text, pointerFormat, format, g.Number, last)
	if h := s.hookOf(g); h != nil {
		text.WriteString(h.pointerLines(g))
	}
	return durable.WriteFile(s.paths.pointer(), []byte(text.String()), 0o644)
}

// PointerFile returns the path of the file that says which generation is live.
func (s *Store) PointerFile() string { return s.paths.pointer() }
