// Command fulltest runs go test, and ends by listing the skipped tests, which go test shows only among all its -v output.
// Its arguments go to go test, and default to ./...
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

func main() {
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"./..."}
	}
	if err := run(args, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	// On a small machine, building and installing the bundle example outlasts go test's usual ten minutes.
	cmd := exec.Command("go", append([]string{"test", "-json", "-timeout=40m"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	results := newResults(out)
	readErr := results.read(events)
	_ = events.Close() // If reading stopped early, go test must not wait for a reader.
	err = cmd.Wait()
	results.summarize()
	return errors.Join(readErr, err)
}
