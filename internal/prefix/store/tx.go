package store

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/source/redact"
)

// Tx is the right to change a prefix. Nothing that it adds counts until Commit: before that no generation
// refers to it, so End, or the next Begin after a crash, takes it away again. Undoing and recovering are one code path.
type Tx struct {
	*Store
	unlock func()
	// createdDirs are the folders, innermost first, that did not exist before.
	createdDirs []string
	// step is told of each point between two changes on disk.
	step func(name string)
}

// Begin waits for the prefix's lock, creating the prefix if need be, and clears what killed runs left.
func (s *Store) Begin(ctx context.Context, wait time.Duration, step func(name string)) (*Tx, error) {
	t := &Tx{Store: s, step: step}
	for dir := s.Dir(); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		t.createdDirs = append(t.createdDirs, dir)
	}
	var err error
	if t.unlock, err = durable.Lock(ctx, s.paths.lock(), wait); err != nil {
		t.removeCreatedDirs()
		return nil, err
	}
	if !exists(s.paths.packages()) {
		t.createdDirs = slices.Insert(t.createdDirs, 0, s.paths.packages())
	}
	t.step("locked")
	if err := t.restorePointer(); err != nil {
		t.unlock()
		return nil, err
	}
	t.shareWithGroup()
	t.sweep()
	return t, nil
}

// End takes back whatever was not committed and frees the lock.
func (t *Tx) End() {
	t.sweep()
	t.step("swept")
	t.unlock()
	t.removeCreatedDirs()
}

// removeCreatedDirs removes the folders that were made for nothing. Removing one that holds anything fails, as it should.
func (t *Tx) removeCreatedDirs() {
	for _, dir := range slices.Concat([]string{t.paths.state()}, t.createdDirs) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir)
		}
	}
}

// Scratch returns a new, empty folder on the prefix's file system, which lasts until End.
func (t *Tx) Scratch(name string) (string, error) {
	dir := filepath.Join(t.paths.scratch(), name)
	if err := durable.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, durable.FolderMode)
}

// Commit numbers a new generation and makes it live.
func (t *Tx) Commit(ctx context.Context, g *Generation) error {
	at, err := t.readPointer()
	if err != nil {
		return err
	}
	g.Number, g.Previous = at.last+1, at.live
	if at.live == 0 {
		if err := durable.WriteFile(t.paths.firstInstall(), nil, 0o644); err != nil {
			return err
		}
	}
	if err := t.createLease(g.Number); err != nil {
		return err
	}
	if err := t.UpdateRecord(g); err != nil {
		return err
	}
	t.step("recorded")
	return t.Switch(ctx, g)
}

// Switch makes a recorded generation live.
func (t *Tx) Switch(ctx context.Context, g *Generation) error {
	at, err := t.readPointer()
	if err != nil {
		return err
	}
	if err := t.UpdateHook(g); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := t.writePointer(g, max(at.last, g.Number)); err != nil {
		return err
	}
	t.step("switched")
	t.dropOldTokens()
	return nil
}

// UpdateRecord writes a generation's record. For the live one, that is for news that leaves its files as they are.
func (t *Tx) UpdateRecord(g *Generation) error {
	if err := g.dropCredentials(); err != nil {
		return err
	}
	return writeRecord(t.paths.generation(g.Number), g)
}

// dropOldTokens rewrites the records in which an earlier release left the token of a channel.
func (t *Tx) dropOldTokens() {
	for _, number := range t.generationNumbers() {
		if data, _ := os.ReadFile(t.paths.generation(number)); !bytes.Contains(data, []byte("/t/")) || redact.Mask(string(data)) == string(data) {
			continue
		}
		if g, err := t.generation(number); err == nil {
			_ = t.UpdateRecord(g) // The next change tries again.
		}
	}
}
