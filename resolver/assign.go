package resolver

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Assign chooses devices for plugins whose builds are fixed, as they are at launch. From each plugin it reads Manifest,
// Artifact, Device and Wanted, and it keeps their order. A plugin that no longer fits has the status Failed or Unknown
// and an error finding, and the others still get their devices. The machine must not be nil.
func Assign(m *platforms.Machine, installed []Plugin, choice string) *Plan {
	return assign(m, installed, choice, false)
}

// AssignNow is Assign for an application that is started without `clresolve run`. See Request.Now.
func AssignNow(m *platforms.Machine, installed []Plugin, choice string) *Plan {
	return assign(m, installed, choice, true)
}

// Fit finds devices for a manifest's needs, by themselves. If it has a build, that must suit the system too.
// With now it answers as AssignNow does.
func Fit(m *platforms.Machine, needs *manifest.Manifest, choice string, now bool) *Plan {
	plugin := Plugin{Manifest: needs}
	if len(needs.Artifacts) > 0 {
		plugin.Artifact = &needs.Artifacts[0]
	}
	return assign(m, []Plugin{plugin}, choice, now)
}

func assign(machine *platforms.Machine, installed []Plugin, choice string, now bool) *Plan {
	j := newJudge(machine, choice, now, nil)
	j.installed = true
	for _, plugin := range installed {
		if provides := plugin.Manifest.Provides; provides != nil && provides.Loader != "" {
			j.runtime = &runtime{manifest: plugin.Manifest}
		}
	}
	p := &planner{judge: j}
	if gone := j.missingDeviceFinding(); gone != nil {
		plan := &Plan{Status: Failed, Findings: []manifest.Finding{*gone}}
		for _, plugin := range installed {
			plugin.Device, plugin.Candidates, plugin.Diagnosis = "", nil, nil
			plugin.Status, plugin.Needs = Ready, plugin.Manifest.NeedsOf(plugin.Artifact)
			if plugin.Needs != nil {
				plugin.Status = Failed
			}
			plan.Plugins = append(plan.Plugins, plugin)
		}
		return plan
	}
	members := make([]*member, len(installed))
	for i, plugin := range installed {
		members[i] = &member{manifest: plugin.Manifest, wanted: plugin.Wanted}
		members[i].setVerdict(j, j.builds(plugin.Manifest, []*manifest.Artifact{plugin.Artifact}))
		members[i].keepTestedDevice(plugin.Device)
	}
	linkRequirements(members)
	plan := p.plan(members)
	for i, plugin := range installed {
		plan.Plugins[i].Artifact = plugin.Artifact
		p.compareWithOtherBuilds(members[i], &plan.Plugins[i])
		plan.Status = worse(plan.Status, plan.Plugins[i].Status)
	}
	plan.Findings = p.sorted()
	return plan
}

// compareWithOtherBuilds compares an installed build with the plugin's others.
func (p *planner) compareWithOtherBuilds(m *member, plugin *Plugin) {
	if plugin.Artifact == nil || len(m.manifest.Artifacts) < 2 {
		return
	}
	fresh := &member{manifest: m.manifest}
	fresh.setVerdict(p.judge, p.judge.release(m.manifest))
	plain := plugin.Status == Ready && !m.usesDevice()
	if plain && p.judge.choice != ChoiceNone && slices.ContainsFunc(fresh.verdict.builds, func(b *build) bool { return b.opencl }) {
		plugin.Status = Degraded
		if fresh.degraded() {
			plugin.Diagnosis = p.describe(fresh).Diagnosis
		}
	}
	// Do not suggest moving between two OpenCL builds that both work, as the installed one may have been chosen to
	// share a device. Nor suggest a build with untested kernels, as those may be why it was rejected.
	if len(fresh.pairs) > 0 && !fresh.pairs[0].untried() && (len(m.pairs) == 0 || fresh.usesDevice() != m.usesDevice()) {
		p.addFinding(m, manifest.CodeFallbackChosen, manifest.SeverityWarning, []manifest.Fix{adviceOf(manifest.FixReinstall, "choose the builds again", manifest.Own("install"))},
			"%s has its build %q installed, but %q now suits better.", title(m.manifest), plugin.Artifact.ID, fresh.pairs[0].artifact.ID)
	}
}

// BestOfType returns the id of the best working device of a type, visible or not, or "".
func BestOfType(m *platforms.Machine, t manifest.DeviceType) string {
	return Fit(m, &manifest.Manifest{OpenCL: &manifest.Needs{Device: []manifest.DeviceType{t}}}, "", false).Device
}
