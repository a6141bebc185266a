// Package procs tells which files the running processes use, as far as the system lets this user see.
package procs

// Process is one running process.
type Process struct {
	// Files are its program, its libraries, its open files and its working folder, as far as they are known.
	Files []string
	// Words are its arguments, and its variables as NAME=VALUE.
	Words []string
	// Hidden is true of another person's process, of which nothing else is known.
	Hidden bool
}
