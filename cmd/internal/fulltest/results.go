package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/testdata/rig"
)

// test names a test, or a whole package if Test is empty.
type test struct{ Package, Test string }

func (t test) String() string {
	return strings.TrimSpace(strings.TrimPrefix(t.Package, "github.com/clresolve/clresolve/") + " " + t.Test)
}

// event is a line of go test -json. See go doc test2json.
type event struct {
	test
	Action, Output, Key, Value string
}

// results prints failures and each package's result as they come, and keeps the rest for the summary.
type results struct {
	out     io.Writer
	output  map[test][]string // Of the tests that have not ended.
	needs   map[test]string
	skipped map[string][]string // By what they need.
	failed  []string
	passed  int
}

func newResults(out io.Writer) *results {
	return &results{out: out, output: map[test][]string{}, needs: map[test]string{}, skipped: map[string][]string{}}
}

func (r *results) read(events io.Reader) error {
	decoder := json.NewDecoder(events)
	for {
		var e event
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		r.add(e)
	}
}

func (r *results) add(e event) {
	switch e.Action {
	case "build-output":
		fmt.Fprint(r.out, e.Output)
	case "output":
		r.output[e.test] = append(r.output[e.test], e.Output)
	case "attr":
		if e.Key == rig.NeedsKey {
			r.needs[e.test] = e.Value
		}
	case "pass", "skip", "fail":
		if e.Test == "" {
			r.endPackage(e)
		} else {
			r.endTest(e)
		}
		delete(r.output, e.test)
	}
}

func (r *results) endTest(e event) {
	switch e.Action {
	case "pass":
		r.passed++
	case "skip":
		need := cmp.Or(r.needs[e.test], "something else, which go test -v shows")
		r.skipped[need] = append(r.skipped[need], e.String())
	case "fail":
		r.fail(e.test)
	}
}

func (r *results) endPackage(e event) {
	lines := r.output[e.test]
	if e.Action == "pass" && len(lines) > 0 {
		fmt.Fprint(r.out, lines[len(lines)-1]) // The "ok" line.
	}
	if e.Action == "fail" {
		// A test that times out or ends the process gets no result of its own.
		for t := range r.output {
			if t.Package == e.Package && t.Test != "" {
				r.fail(t)
			}
		}
		r.fail(e.test)
	}
}

func (r *results) fail(t test) {
	fmt.Fprint(r.out, strings.Join(r.output[t], ""))
	r.failed = append(r.failed, t.String())
}

func (r *results) summarize() {
	skipped := 0
	for _, need := range slices.Sorted(maps.Keys(r.skipped)) {
		r.list("Skipped for want of "+need, r.skipped[need])
		skipped += len(r.skipped[need])
	}
	if len(r.failed) > 0 {
		r.list("Failed", r.failed)
	}
	fmt.Fprintf(r.out, "\n%d passed, %d skipped, %d failed\n", r.passed, skipped, len(r.failed))
}

func (r *results) list(title string, tests []string) {
	slices.Sort(tests)
	fmt.Fprintf(r.out, "\n%s:\n    %s\n", title, strings.Join(tests, "\n    "))
}
