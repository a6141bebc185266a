// Package early deals with the state in which the process was started. It restarts the program with one malloc arena
// where its address space is tight, and it knows which signals the parent had ignored. It imports little, so Go
// initialises it before other packages start threads.
package early
