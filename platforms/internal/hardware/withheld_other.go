//go:build !linux

package hardware

import "github.com/clresolve/clresolve/platforms"

// Withheld knows only the ways in which Linux confines a process.
func Withheld(func(string) string) []platforms.Withheld { return nil }
