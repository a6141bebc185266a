//go:build unix && (!linux || cgo || !(amd64 || arm64))

package early

func ignoreAsInherited() {}
