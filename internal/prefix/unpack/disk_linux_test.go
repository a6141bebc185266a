package unpack

import (
	"errors"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// A limit on file size makes write fail as a full disk does, and needs no privilege.
func TestWriteFailureBlamesTheDisk(t *testing.T) {
	file := rig.Write(t, filepath.Join(t.TempDir(), "large"), strings.Repeat("x", 2<<20))
	var before syscall.Rlimit
	must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: before.Max}))
	_, err := Extract(t.Context(), file, manifest.FormatFile, "large", t.TempDir())
	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))
	failure, ok := errors.AsType[*manifest.Error](err)
	if !ok || failure.Code() != manifest.CodePrefixUnavailable || !strings.Contains(err.Error(), "could not be unpacked") {
		t.Fatalf("got %v", err)
	}
}
