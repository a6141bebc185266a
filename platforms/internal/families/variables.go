package families

import (
	"slices"
	"strings"
	"sync"
)

// Environment names the variables that change what a driver or a loader answers.
type Environment struct {
	// Variables are recorded in a Machine, and so appear in reports.
	Variables []string `yaml:"variables"`
	// Watched holds the beginnings of further names. Anybody's variable may begin so, so these only go into digests.
	Watched []string `yaml:"watched"`
}

var all = sync.OnceValue(func() Environment {
	merged := Environment{slices.Clone(table().Variables), slices.Clone(table().Watched)}
	for _, f := range All() {
		merged.Variables = append(append(merged.Variables, f.Variables...), f.HiddenBy...)
		merged.Watched = append(merged.Watched, f.Watched...)
	}
	return merged
})

// IsRecorded reports whether the table names a variable. Letter case does not count, as on Windows.
func IsRecorded(name string) bool {
	return slices.ContainsFunc(all().Variables, func(known string) bool { return strings.EqualFold(name, known) })
}

// IsWatched reports whether a change of the variable may change a driver's answers.
func IsWatched(name string) bool {
	return IsRecorded(name) || slices.ContainsFunc(all().Watched, func(start string) bool {
		return strings.EqualFold(name[:min(len(name), len(start))], start)
	})
}

// WatchedStarts returns the beginnings of the names for which [IsWatched] holds.
func WatchedStarts() []string { return slices.Concat(all().Variables, all().Watched) }
