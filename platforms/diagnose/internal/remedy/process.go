package remedy

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
)

// Deliver turns advice for a shell into advice that reaches the process which was probed, if one was.
func Deliver(v *facts.View, advice []Advice) (delivered []Advice) {
	if v.Process == nil {
		return advice
	}
	for _, a := range advice {
		if a.Kind == manifest.FixRun && (v.Process.SandboxApp != "" || v.Process.Contained) {
			continue // clresolve is not in there.
		}
		a.Commands, a.Cautions = slices.Clone(a.Commands), slices.Clone(a.Cautions)
		delivered = append(delivered, *a.deliver(v))
	}
	return delivered
}

func (a *Advice) deliver(v *facts.View) *Advice {
	p := v.Process
	switch {
	case len(a.Env) > 0:
		return a.deliverVariables(v)
	case a.restarts, a.inNewJob, slices.Contains([]manifest.FixKind{manifest.FixInvestigate, manifest.FixRestart, manifest.FixOtherHardware, manifest.FixOtherBuild, manifest.FixContainer}, a.Kind):
		return a
	case a.Kind == manifest.FixRun && (p.Service != nil || p.Notebook):
		if a.Confidence = manifest.Documented; p.Notebook {
			return a.caution(`Put that before the command under "argv" in the kernel's kernel.json, and restart the kernel.`)
		}
		return a.caution("Put that before the command in the unit's ExecStart, and restart the service.")
	case p.Contained && a.Root && v.System.ReadOnlyImage():
		return a // Offer has said so.
	case p.Contained:
		return a.caution("Do that in the container's image, and start the container again.")
	}
	return a.saying("; then " + restartWords(p))
}

// deliverVariables puts the variables where whatever starts the process takes them from.
func (a *Advice) deliverVariables(v *facts.View) *Advice {
	p, env := v.Process, a.Env
	each := func(set, unset func(text string) string) (words []string) {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			if env[name] == "" {
				words = append(words, unset(name))
			} else {
				words = append(words, set(name+"="+env[name]))
			}
		}
		return words
	}
	after := func(start string, quote func(string) string) func(string) string {
		return func(text string) string { return start + quote(text) }
	}
	a.Env = nil
	switch {
	case p.Notebook:
		lines := each(func(text string) string {
			name, value, _ := strings.Cut(text, "=")
			return "add `" + strconv.Quote(name) + ": " + strconv.Quote(value) + "` under \"env\" in the kernel's kernel.json"
		}, func(name string) string {
			return "take " + name + " out of the kernel's kernel.json, or out of the variables that Jupyter starts with"
		})
		a.addCommand("jupyter kernelspec list")
		return a.saying(": " + wordlist.Join(lines, "and") + ", then restart the kernel; this command finds that file")
	case v.System.Sandbox == platforms.Flatpak && p.SandboxApp != "":
		a.addCommand("flatpak override --user " + strings.Join(each(after("--env=", v.Quote), after("--unset-env=", v.Quote)), " ") + " " + v.Quote(p.SandboxApp))
		return a.saying("; do that as " + p.Account + ", and start the application again")
	case p.Service != nil:
		return a.inUnit(v, p.Service, each(after("Environment=", unitWord), after("UnsetEnvironment=", unitWord)))
	case p.Contained:
		return a.saying(": start the container again " + wordlist.Join(each(after("with ", v.Quote), after("without ", v.Quote)), "and"))
	}
	a.Env = env
	return a.saying("; then start the program again from that shell")
}

func restartWords(p *platforms.Process) string {
	switch {
	case p.Notebook:
		return "restart the kernel"
	case p.Service != nil:
		return "restart " + p.Service.Unit
	}
	return "start the program again"
}

// RestartProcess has the process load its drivers anew.
type RestartProcess struct{}

func (RestartProcess) advise(v *facts.View) *Advice {
	a := documented(manifest.FixRestart, restartWords(v.Process))
	if v.Service() != nil && !v.Process.Notebook {
		a.systemctl(v, v.Service(), "restart")
	}
	return a
}

// CheckAsRoot asks again with the rights that it takes to stand in for any process.
type CheckAsRoot struct{}

func (CheckAsRoot) advise(v *facts.View) *Advice {
	command := "clresolve check --pid " + strconv.Itoa(v.Process.PID)
	if v.OS == "windows" {
		return documented(manifest.FixInvestigate, "check again as the account that runs it, from an administrator's prompt", command).asRoot()
	}
	return documented(manifest.FixInvestigate, "check again as root", "sudo "+command).asRoot()
}

// RestoreVariable gives a process the value of a variable with which its stand-in got a device back.
type RestoreVariable struct{ Loss *platforms.Loss }

func (r RestoreVariable) advise(v *facts.View) *Advice {
	if a := askScheduler(v, r.Loss.Variable); a != nil {
		return a
	}
	a := documented(manifest.FixSetVariables, "give it your value of "+r.Loss.Variable)
	if r.Loss.Value == "" {
		a = documented(manifest.FixUnsetVariable, "unset "+r.Loss.Variable)
	}
	return a.withEnv(map[string]string{r.Loss.Variable: r.Loss.Value}).verifiedIf(true)
}

// CompareVariables is for a process whose variables are to blame, and no one of those that clresolve knows.
var CompareVariables = Step{kind: manifest.FixInvestigate, say: "compare the variables that it starts with to yours, as no single one of those that clresolve knows is to blame"}

// OpenDriver lets the process's account read a driver.
type OpenDriver struct{ Library string }

func (r OpenDriver) advise(v *facts.View) *Advice {
	return documented(manifest.FixGrantAccess, "let "+v.Process.Account+" read the driver, its ICD file and the folders above them, and write in a home folder",
		"namei -l "+v.Quote(r.Library)).asRoot().unconfirmed()
}

// Reveal shows a process a file that its mounts hide. Path is empty if it is not known which.
type Reveal struct{ Path string }

func (r Reveal) advise(v *facts.View) *Advice {
	switch {
	case v.System.Sandbox != "":
		return openSandbox(v)
	case r.Path == "":
		return documented(manifest.FixInvestigate, "take away the settings that confine it, one at a time, to find the one that the driver cannot do with")
	case v.Service() != nil:
		return documented(manifest.FixGrantAccess, "take out the setting of its unit that hides "+facts.Folder(r.Path)+
			", such as InaccessiblePaths, TemporaryFileSystem or ProtectHome, then restart the service").systemctl(v, v.Service(), "edit --full", "restart")
	}
	return documented(manifest.FixGrantAccess, "have whatever confines it mount "+facts.Folder(r.Path)+" there too")
}
