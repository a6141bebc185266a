package selection

import (
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Find returns the device that a user means by a word: its id, the best of a type, or the only one whose id or name
// holds the word.
func Find(m *platforms.Machine, word string) (*platforms.Device, error) {
	word = strings.ToLower(strings.TrimSpace(word))
	var all []*platforms.Device
	for i := range m.Devices {
		all = append(all, &m.Devices[i])
	}
	matches := where(all, func(d *platforms.Device) bool { return strings.ToLower(d.ID) == word })
	if t, err := manifest.ParseDeviceType(word); err == nil {
		best := resolver.BestOfType(m, t)
		matches = where(all, func(d *platforms.Device) bool { return d.ID == best })
	} else if len(matches) == 0 && word != "" {
		matches = where(all, func(d *platforms.Device) bool {
			return strings.Contains(strings.ToLower(d.ID+"\n"+d.Name+"\n"+d.Board), word)
		})
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	problem, choices, others := "several devices match %q", matches, []string(nil)
	if len(matches) == 0 {
		problem, choices, others = "there is no device %q here", all, []string{resolver.ChoiceAuto, resolver.ChoiceNone}
	}
	var ids, evidence []string
	for _, d := range choices {
		ids, evidence = append(ids, d.ID), append(evidence, d.ID+" is "+d.Name)
	}
	err := manifest.Errorf(manifest.CodeUsage, problem+": choose %s", word, wordlist.Join(slices.Concat(ids, others), "or"))
	err.Findings[0].Evidence = evidence
	return nil, err
}
