package check

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

func deviceWords(d *platforms.Device) string { return cmp.Or(d.Board, d.Name) + " (" + d.ID + ")" }

func settingWords(settings []selection.Setting) string {
	words := make([]string, len(settings))
	for i, setting := range settings {
		words[i] = setting.String()
	}
	return wordlist.Join(words, "and")
}

// listingLines numbers the devices as selectors do.
func listingLines(l selection.Listing) (lines []string) {
	for p, platform := range l {
		for i, d := range platform.Devices {
			lines = append(lines, fmt.Sprintf("Platform %d, device %d is %s, under %s.", p, i, d.Name, d.Platform))
		}
	}
	return lines
}

// fixes returns a list of one fix or, with no summary, of none.
func fixes(kind manifest.FixKind, summary string, commands ...manifest.Command) []manifest.Fix {
	if summary == "" {
		return nil
	}
	return []manifest.Fix{{Kind: kind, Summary: summary, Commands: commands, Confidence: manifest.Documented}}
}

// runFixes advises a launch, on one device if that is not nil.
func (j *prediction) runFixes(d *platforms.Device) []manifest.Fix {
	command := "COMMAND"
	if j.Seen != nil && j.Seen.Command != nil {
		command = shell.Join(runtime.GOOS, j.Seen.Command...)
	} else if j.rules.Distributions == nil && j.Software.Program != "" {
		command = shell.Quote(runtime.GOOS, j.Software.Program)
	}
	if d == nil {
		return fixes(manifest.FixRun, "start it through clresolve", manifest.Own("run", "-- "+command))
	}
	return fixes(manifest.FixRun, "start it on "+deviceWords(d), manifest.Own("run", "--device "+shell.Quote(runtime.GOOS, d.ID)+" -- "+command))
}

// selectFixes gives the ways to put the software on a device: its own variables, which hold however it is started,
// then a launch, then what its profile says.
func (j *prediction) selectFixes(d *platforms.Device) (remedies []manifest.Fix) {
	if slices.Contains(j.listing.Devices(), d) {
		// One selector is enough, but those that are set already must not stay as they are.
		variables := map[string]string{}
		for _, selector := range j.rules.Selectors {
			if given, _ := j.User.Named(&selector, j.listing); given != nil || len(variables) == 0 && selector.Set != manifest.SetNever {
				maps.Copy(variables, selection.Write(&selector, j.listing, d))
			}
		}
		maps.DeleteFunc(variables, func(name, value string) bool { return value == j.User.Getenv(name) })
		if j.User.With(variables).Takes(j.listing).Device() == d {
			remedies = fixes(manifest.FixSetVariables, "give it "+deviceWords(d))
			remedies[0].Env = variables
		}
	}
	if j.User.Steerable() || j.User.Takes(selection.Listing{{Name: d.Platform, Devices: []*platforms.Device{d}}}).Device() == d {
		remedies = append(remedies, j.runFixes(d)...)
	}
	return append(remedies, fixes(manifest.FixChooseDevice, j.rules.Choosing)...)
}

// removalFixes advises taking settings away.
func (j *prediction) removalFixes(settings []selection.Setting) (remedies []manifest.Fix) {
	unset := map[string]string{}
	for _, setting := range settings {
		if setting.Variable != "" {
			unset[setting.Variable] = ""
		} else {
			remedies = append(remedies, fixes(manifest.FixEditSettings,
				fmt.Sprintf("close %s, and delete the line with %s from %s", j.Profile.Name, setting.Key, setting.File))...)
		}
	}
	if len(unset) > 0 {
		remedies = append(remedies, fixes(manifest.FixUnsetVariable, "remove it here, and from wherever it is set")...)
		remedies[len(remedies)-1].Env = unset
	}
	return remedies
}

// reselectFixes advises on a selector that names the wrong device, or none.
func (j *prediction) reselectFixes(settings []selection.Setting) []manifest.Fix {
	remedies := j.selectFixes(j.best())
	if len(remedies) > 0 && remedies[0].Kind == manifest.FixSetVariables {
		return slices.Concat(remedies[:1], j.removalFixes(settings))
	}
	return append(j.removalFixes(settings), remedies...)
}

func (j *prediction) installFix(name string) []manifest.Fix {
	if j.Env.Dir == "" {
		return fixes(manifest.FixInstallLibrary, "install "+name+" for "+cmp.Or(j.Env.Python, "the Python that runs it"))
	}
	return fixes(manifest.FixInstallLibrary, "install "+name, manifest.Own("install", shell.Join(runtime.GOOS, name, "--app", j.Env.Dir)))
}

// linkFixes gives a loader the name that some software asks for, in a folder of the user's own.
func linkFixes(loader, name string) []manifest.Fix {
	const folder = "~/.local/lib/opencl"
	return fixes(manifest.FixInstallLoader, "give the loader that name, as your distribution's OpenCL development package would",
		manifest.Shell("mkdir -p "+folder, "ln -s "+shell.Quote("linux", loader)+" "+folder+"/"+shell.Quote("linux", name),
			"export LD_LIBRARY_PATH="+folder+`${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}`)...)
}
