package durable

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/clresolve/clresolve/manifest"
)

func TestLockLosesNoUpdateThoughItsFolderComesAndGoes(t *testing.T) {
	dir := t.TempDir()
	counter, lock := filepath.Join(dir, "counter"), filepath.Join(dir, "locks", "lock")
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for range 5 {
				unlock, err := Lock(t.Context(), lock, time.Minute)
				if err != nil {
					t.Error(err)
					return
				}
				text, _ := ReadFile(counter)
				count, _ := strconv.Atoi(string(text))
				if err := WriteFile(counter, []byte(strconv.Itoa(count+1)), 0o644); err != nil {
					t.Error(err)
				}
				unlock()
				_ = os.Remove(filepath.Dir(lock))
			}
		})
	}
	workers.Wait()
	if text, _ := ReadFile(counter); string(text) != "40" {
		t.Errorf("counted to %s", text)
	}
}

func TestLockGivesUp(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := Lock(t.Context(), path, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	for _, path := range []string{path, filepath.Join(path, "under a file")} {
		_, err = Lock(t.Context(), path, time.Millisecond)
		if known, ok := errors.AsType[*manifest.Error](err); !ok || known.Code() != manifest.CodePrefixUnavailable {
			t.Errorf("%s: got %v", path, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err = Lock(ctx, path, time.Hour); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "taken"), 0o755); err != nil {
		t.Fatal(err)
	}
	err := WriteFile(filepath.Join(dir, "taken"), []byte("x"), 0o644)
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 1 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}
