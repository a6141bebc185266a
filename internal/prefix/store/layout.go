// Package store keeps a prefix's files: package folders with their receipts, numbered generations that
// refer to them, and the one pointer file whose renaming makes a generation live.
package store

import (
	"path/filepath"
	"runtime"
	"strconv"
)

// layout spells every path in a prefix. Its value is the prefix's absolute path.
type layout string

func (l layout) packages() string          { return filepath.Join(string(l), "packages") }
func (l layout) folder(name string) string { return filepath.Join(l.packages(), name) }
func (l layout) state() string             { return filepath.Join(string(l), "clresolve-state") }
func (l layout) pointer() string           { return filepath.Join(l.state(), "current") }
func (l layout) choice() string            { return filepath.Join(l.state(), "choice.json") }
func (l layout) program() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(l.state(), "clresolve.exe")
	}
	return filepath.Join(l.state(), "clresolve")
}
func (l layout) shared() string       { return filepath.Join(l.state(), "shared.json") }
func (l layout) lock() string         { return filepath.Join(l.state(), "lock") }
func (l layout) firstInstall() string { return filepath.Join(l.state(), "first-install") }
func (l layout) scratch() string      { return filepath.Join(l.state(), "unfinished") }
func (l layout) record(k kind, id string) string {
	return filepath.Join(l.state(), string(k)+id+recordSuffix)
}
func (l layout) generation(number int) string { return l.record(generationKind, strconv.Itoa(number)) }
func (l layout) lease(number int) string {
	return filepath.Join(l.state(), leasePrefix+strconv.Itoa(number))
}
func (l layout) receipt(folder string) string { return l.record(receiptKind, folder) }

// kind is the start of a record's file name.
type kind string

const (
	generationKind kind = "generation-"
	receiptKind    kind = "receipt-"
	// A claim marks a package folder that another program is still filling.
	claimKind kind = "claim-"
	// A hook record says where a .pth file was put.
	hookKind kind = "hook-"
	// A launch record says which process a generation's variables were given to.
	launchKind kind = "launch-"

	recordSuffix = ".json"
	leasePrefix  = "lease-"
)
