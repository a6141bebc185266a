package report

import (
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// Software is one program or library that something else installs.
type Software struct {
	Name      string          `json:"name"`
	Version   *string         `json:"version"`
	Installed bool            `json:"installed"`
	Status    resolver.Status `json:"status"`
	Basis     resolver.Basis  `json:"basis"`
	Device    *string         `json:"device"`
	Proved    *bool           `json:"proved"`
	// Candidates are the devices that it may take.
	Candidates []string `json:"candidates"`
	Program    *string  `json:"program"`
	Loader     *string  `json:"loader"`
	Untried    bool     `json:"untried"`
	Reason     string   `json:"reason,omitempty"`
}

// SetSoftware lists verdicts. Nil leaves the key out.
func (r *Report) SetSoftware(verdicts []resolver.Software) {
	if verdicts != nil {
		r.Software = []Software{}
	}
	for _, v := range verdicts {
		r.Software = append(r.Software, Software{
			Name: v.Profile.Name, Version: known(v.Version), Installed: v.Installed, Status: v.Status, Basis: v.Basis, Device: known(v.Device), Proved: v.Proved,
			Candidates: append([]string{}, v.Candidates...), Program: known(v.Program), Loader: known(v.Loader),
			Untried: v.Profile.Software.Untried, Reason: v.Reason,
		})
	}
}

// Profile is one built-in profile in brief.
type Profile struct {
	Name     string   `json:"name"`
	Summary  string   `json:"summary"`
	Version  string   `json:"version"`
	Untried  bool     `json:"untried"`
	Modules  []string `json:"modules"`
	Programs []string `json:"programs"`
}

// ProfileOf describes a profile.
func ProfileOf(m *manifest.Manifest) Profile {
	s := m.Software
	return Profile{m.Name, m.Summary, m.Version.String(), s.Untried, append([]string{}, s.Modules...), append([]string{}, s.Programs...)}
}
