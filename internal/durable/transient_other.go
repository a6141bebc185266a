//go:build !windows

package durable

func isTransient(error) bool { return false }
