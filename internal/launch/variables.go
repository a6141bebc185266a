package launch

import (
	"os"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/platforms/probe"
)

// set adds variables, leaving out a scheduler's masks, and those that are to be removed and are not there.
func (e *Environment) set(variables map[string]string) {
	for name, value := range variables {
		if _, present := e.base.Lookup(name); (value != "" || present) && !environ.IsMask(name) {
			e.Variables[name] = value
		}
	}
}

func (e *Environment) recordOriginals(flags originals.Flags, guess string) {
	record := originals.Record{Replaced: map[string][2]string{}, Prepended: map[string][]string{}, Flags: flags, Guess: guess, Mask: e.base.Mask()}
	if record.Node, _ = os.Hostname(); e.deferred {
		record.Node = originals.NoNode
	}
	for name, value := range e.Variables {
		if before := e.base.Get(name); name == "PATH" || name == "PYTHONPATH" || name == probe.LibraryPathVariable() {
			record.Prepended[name] = strings.Split(strings.TrimSuffix(value, listSeparator+before), listSeparator)
		} else {
			record.Replaced[name] = [2]string{before, value}
		}
	}
	e.Variables[originals.Variable] = record.Encode()
}
