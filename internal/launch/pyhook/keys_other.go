//go:build !windows

package pyhook

func addKeyFacts(*Answer) {}
