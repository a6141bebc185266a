//go:build !windows

package pyhook

func addKeyFacts(*Answer) {}

func keyStamp(string) string { return "" }
