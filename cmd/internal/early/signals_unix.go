//go:build unix

package early

import "syscall"

// Exec is syscall.Exec, but the new program ignores the signals that this one was started with ignored.
func Exec(path string, args, env []string) error {
	ignoreAsInherited()
	return syscall.Exec(path, args, env)
}
