package machinefile

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

//go:embed fleet/*.json
var fleetFiles embed.FS

// Fleet returns the built-in machines, in order of name. They are modelled from published facts, not probed. Each call
// returns new values.
func Fleet() []Named {
	var fleet []Named
	for _, name := range fleetNames() {
		fleet = append(fleet, Named{Name: name, Machine: fleetMachine(name)})
	}
	return fleet
}

func fleetNames() []string {
	entries, _ := fleetFiles.ReadDir("fleet")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".json")
	}
	slices.Sort(names)
	return names
}

// fleetMachine returns the built-in machine of that name, or nil.
func fleetMachine(name string) *platforms.Machine {
	data, err := fleetFiles.ReadFile("fleet/" + name + ".json")
	if err != nil {
		return nil
	}
	m, err := decodeMachine(data, 0)
	if err != nil {
		panic(fmt.Sprintf("fleet machine %s: %v", name, err)) // A test loads each one.
	}
	return m
}
