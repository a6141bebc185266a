package facts

import (
	"slices"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/platforms"
)

// Denied continues "it may not" or "let it": "write in /tmp or open /dev/kfd".
func Denied(withheld []platforms.Withheld, conjunction string) string {
	var folders, nodes, acts []string
	for _, w := range withheld {
		switch w.What {
		case platforms.ResourceCode:
			acts = append(acts, "run code that it has compiled in memory")
		case platforms.ResourceDevice:
			nodes = append(nodes, w.Path)
		default:
			folders = append(folders, w.Path)
		}
	}
	if folders != nil {
		acts = slices.Insert(acts, 0, "write in "+wordlist.Join(folders, conjunction))
	}
	if nodes != nil {
		acts = slices.Insert(acts, 0, "open "+wordlist.Join(nodes, conjunction))
	}
	return wordlist.Join(acts, conjunction)
}

// TrialWithout returns the experiment that ran a driver without a resource, or nil.
func (v *View) TrialWithout(what platforms.Resource, library string) *platforms.Experiment {
	for i, e := range v.Experiments {
		if e.Guess == platforms.GuessWithout && e.Without == what && slices.Contains(e.Drivers, library) {
			return &v.Experiments[i]
		}
	}
	return nil
}

// Service returns the service of the process that was probed, or nil.
func (v *View) Service() *platforms.Service {
	if v.Process == nil {
		return nil
	}
	return v.Process.Service
}

// Loss returns a device that fits, and that works only outside the process that was probed, or nil.
func (v *View) Loss() *platforms.Loss {
	if v.Process == nil || v.Process.Loss == nil || v.Narrowed && v.Fits || !v.Process.Loss.Device.Meets(v.Needs).OK() {
		return nil
	}
	return v.Process.Loss
}
