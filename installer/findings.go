package installer

import (
	"fmt"
	"slices"

	"github.com/clresolve/clresolve/manifest"
)

// addFinding adds a finding to the result, once.
func (j *job) addFinding(finding manifest.Finding) {
	if !slices.ContainsFunc(j.result.Findings, func(f manifest.Finding) bool { return f.Summary == finding.Summary }) {
		j.result.Findings = append(j.result.Findings, finding)
	}
}

func finding(severity manifest.Severity, code manifest.Code, plugin, format string, args ...any) manifest.Finding {
	return manifest.Finding{Code: code, Severity: severity, Plugin: plugin, Summary: fmt.Sprintf(format, args...)}
}

func withFix(f manifest.Finding, summary string, commands ...manifest.Command) manifest.Finding {
	f.Fixes = append(f.Fixes, manifest.Fix{Summary: summary, Commands: commands, Confidence: manifest.Documented})
	return f
}

// withReinstall adds the fix of running `install` with no argument.
func withReinstall(f manifest.Finding, summary string) manifest.Finding {
	f = withFix(f, summary, manifest.Own("install"))
	f.Fixes[len(f.Fixes)-1].Kind = manifest.FixReinstall
	return f
}

// warnIfYanked tells of a release that the indexes have yanked since a lock or the prefix recorded it.
func (j *job) warnIfYanked(published *manifest.Index, m *manifest.Manifest) {
	for _, release := range published.Releases(m.Name) {
		if m.Version == nil || !release.Version.Equal(m.Version) {
			continue
		}
		if listed, err := release.Manifest(); err == nil && listed.Yanked != "" {
			yanked := finding(manifest.SeverityWarning, manifest.CodeYanked, m.Name, "%s %s was yanked (%s).", m.Name, m.Version, listed.Yanked)
			if len(j.settings.Indexes) == 0 { // Then it came from a lock, and upgrade has nowhere to look.
				j.addFinding(withFix(yanked, "write the lock again with `clresolve resolve -o`, or ask its author to, and install that"))
			} else {
				j.addFinding(withFix(yanked, "drop any pin on this version, and move to another", manifest.Own("upgrade", m.Name)))
			}
		}
	}
}
