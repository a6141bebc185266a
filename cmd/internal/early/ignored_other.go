//go:build unix && (!linux || cgo || !(amd64 || arm64))

package early

// ignoreAsInherited has nothing to go by. Go itself leaves SIGHUP, SIGINT and the job-control signals ignored.
func ignoreAsInherited() {}
