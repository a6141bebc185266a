//go:build !linux || cgo || !(amd64 || arm64)

package early

import "os"

// Ignored has nothing to go by. Go itself leaves SIGHUP, SIGINT and the job-control signals ignored.
func Ignored() []os.Signal { return nil }
