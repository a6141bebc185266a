package remedy

import (
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
)

// Allow gives back what a confinement withholds. Service is nil if no unit is known to be the cause.
type Allow struct {
	Withheld []platforms.Withheld
	Service  *platforms.Service
}

func (r Allow) advise(v *facts.View) *Advice {
	var lines []string
	for _, w := range r.Withheld {
		for _, line := range linesToAllow(w) {
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	allow := "let it " + facts.Denied(r.Withheld, "and")
	switch {
	case v.System.Sandbox != "" && r.Withheld[0].What == platforms.ResourceDevice:
		return openSandbox(v)
	case v.System.Sandbox != "":
		return documented(manifest.FixSandbox, allow+", or use the application outside its sandbox")
	case r.Service != nil:
		return documented(manifest.FixGrantAccess, "").inUnit(v, r.Service, lines)
	case v.InContainer():
		return documented(manifest.FixContainer, allow+", in the options of the container or of whatever confines the program inside it")
	}
	return documented(manifest.FixGrantAccess, allow+"; if systemd starts the program, "+addLines(lines)+" of its unit")
}

// linesToAllow returns the lines of a drop-in that give one resource back, and open no more than that takes.
func linesToAllow(w platforms.Withheld) []string {
	switch {
	case w.What == platforms.ResourceCode:
		return []string{"MemoryDenyWriteExecute=no"}
	case w.What == platforms.ResourceCache:
		return []string{"CacheDirectory=opencl/%N", "Environment=" + w.What.Variable() + "=%C/opencl/%N"}
	case w.Setting == "InaccessiblePaths" || w.Setting == "ReadOnlyPaths":
		return []string{w.Setting + "="} // Only the whole list can be taken back.
	case w.What != platforms.ResourceDevice:
		return []string{"ReadWritePaths=" + unitWord(w.Path)}
	case w.Setting == "PrivateDevices":
		return []string{"BindPaths=" + w.Path, "DeviceAllow=" + w.Path + " rw"}
	}
	return []string{"DeviceAllow=" + w.Path + " rw"}
}

// inUnit completes advice with the steps that put some lines in a drop-in of a service's unit.
func (a *Advice) inUnit(v *facts.View, s *platforms.Service, lines []string) *Advice {
	if a.Summary != "" {
		a.Summary += ": "
	}
	a.Summary += addLines(lines) + ", then restart the service"
	return a.systemctl(v, s, "edit", "restart")
}

// systemctl adds a command on a service for each verb.
func (a *Advice) systemctl(v *facts.View, s *platforms.Service, verbs ...string) *Advice {
	tool := v.Sudo() + "systemctl "
	if s.OfUser {
		tool = "systemctl --user "
		a.caution("Do that as " + s.Account + ", whose service it is.")
	}
	for _, verb := range verbs {
		a.addCommand(tool + verb + " " + v.Quote(s.Unit))
	}
	a.Root, a.restarts = a.Root || !s.OfUser, true
	return a
}

func addLines(lines []string) string {
	var quoted []string
	for _, line := range lines {
		quoted = append(quoted, "`"+line+"`")
	}
	if len(lines) == 1 {
		return "add the line " + quoted[0] + " under [Service]"
	}
	return "add the lines " + wordlist.Join(quoted, "and") + " under [Service]"
}

// unitWord makes text one word of a unit's setting.
func unitWord(text string) string {
	escaped := strings.NewReplacer("%", "%%", `\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
	if strings.ContainsAny(escaped, " \t'\\") {
		return `"` + escaped + `"`
	}
	return escaped
}

// SetForService gives a service a variable that the user's shell has.
type SetForService struct {
	Service *platforms.Service
	Name    string
}

func (r SetForService) advise(v *facts.View) *Advice {
	return documented(manifest.FixSetVariables, "").inUnit(v, r.Service, []string{"Environment=" + unitWord(r.Name+"="+v.Env[r.Name])})
}

// CheckService judges a service as it runs, which its unit's text cannot settle.
type CheckService struct{ Service *platforms.Service }

func (r CheckService) advise(v *facts.View) *Advice {
	return documented(manifest.FixInvestigate, "check the service while it runs",
		`clresolve check --pid "$(systemctl show --value -p MainPID `+v.Quote(r.Service.Unit)+`)"`).sudo(v)
}
