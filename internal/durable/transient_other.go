//go:build !windows

package durable

func isTransient(error) bool { return false }

// IsHeld reports whether a program keeps a file from being removed, which only Windows allows.
func IsHeld(string) bool { return false }
