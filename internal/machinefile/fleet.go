package machinefile

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

//go:embed fleet/*.json
var profiles embed.FS

// Fleet returns the built-in profiles, in order of name. They are modelled from published facts, not probed.
// Each call returns new values.
func Fleet() []Named {
	var fleet []Named
	for _, name := range profileNames() {
		fleet = append(fleet, Named{name, profile(name)})
	}
	return fleet
}

func profileNames() []string {
	entries, _ := profiles.ReadDir("fleet")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".json")
	}
	slices.Sort(names)
	return names
}

// profile returns the profile of that name, or nil.
func profile(name string) *platforms.Machine {
	data, err := profiles.ReadFile("fleet/" + name + ".json")
	if err != nil {
		return nil
	}
	m, err := decodeMachine(data, 0)
	if err != nil {
		panic(fmt.Sprintf("built-in profile %s: %v", name, err)) // A test loads each one.
	}
	return m
}
