//go:build !(linux || windows) || !(amd64 || arm64)

package native

const watcher, filter = "", ""
