package resolver

import (
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// isPin reports whether a range's text names whole versions and nothing else: "=1.2.0", or "1.2.0 || 1.3.0".
func isPin(text string) bool {
	for alternative := range strings.SplitSeq(text, "||") {
		version := strings.TrimLeft(strings.TrimSpace(alternative), "= v")
		numbers := version[:len(version)-len(strings.TrimLeft(version, "0123456789."))]
		if strings.Count(numbers, ".") != 2 || strings.HasSuffix(numbers, ".") || strings.ContainsAny(version, " ,") {
			return false
		}
	}
	return true
}

// pin lets the versions that an edge pins be chosen even if they were yanked.
func (c *catalog) pin(edge solver.Edge) {
	if !isPin(edge.Label) {
		return
	}
	for version := range edge.Versions.All() {
		r := &c.pkg(edge.Package).releases[version]
		late := r.excludedAsYanked()
		if r.pinned = true; late {
			r.rules.Unavailable, c.pinnedLate = c.unavailableReason(r), true
		}
	}
}

// excludedAsYanked reports whether a release has been read, and ruled out for being yanked.
func (r *release) excludedAsYanked() bool {
	return r.rules != nil && r.err == nil && r.manifest.Yanked != "" && !r.pinned
}

func yankedText(m *manifest.Manifest) string { return "was yanked (" + m.Yanked + ")" }

// warnIfYanked warns of a yanked release that was pinned, locked, installed or given by its path.
func (p *planner) warnIfYanked(m *member) {
	if m.manifest.Yanked != "" && (p.judge == nil || !p.judge.installed) {
		p.addFinding(m, manifest.CodeYanked, manifest.SeverityWarning,
			[]manifest.Fix{advice("drop any pin on this version, and move to another", manifest.Own("upgrade", m.manifest.Name))},
			"%s %s.", title(m.manifest), yankedText(m.manifest))
	}
}
