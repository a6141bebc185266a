package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/platforms"
)

func TestAVariableReachesWhateverStartsTheProcess(t *testing.T) {
	for _, c := range []struct {
		process    platforms.Process
		sandbox    string
		set, unset string
	}{
		{platforms.Process{}, "", "map[RUSTICL_ENABLE:a b]", "map[RUSTICL_ENABLE:]"},
		{platforms.Process{Service: &platforms.Service{Unit: "a.service"}}, "", "`Environment=\"RUSTICL_ENABLE=a b\"`", "`UnsetEnvironment=RUSTICL_ENABLE`"},
		{platforms.Process{Service: &platforms.Service{Unit: "a.service", OfUser: true}}, "", "systemctl --user edit a.service", "systemctl --user restart a.service"},
		{platforms.Process{SandboxApp: "org.a.A"}, platforms.Flatpak, "--env='RUSTICL_ENABLE=a b' org.a.A", "--unset-env=RUSTICL_ENABLE org.a.A"},
		{platforms.Process{Notebook: true, Service: &platforms.Service{Unit: "a.service"}}, "", `"RUSTICL_ENABLE": "a b"`, "take RUSTICL_ENABLE out of"},
		{platforms.Process{Contained: true}, "", "container again with 'RUSTICL_ENABLE=a b'", "container again without RUSTICL_ENABLE"},
	} {
		for value, want := range map[string]string{"a b": c.set, "": c.unset} {
			process := c.process
			process.Loss = &platforms.Loss{Device: platforms.Device{Name: "Radeon"}, Cause: platforms.DiffersInVariables, Variable: "RUSTICL_ENABLE", Value: value}
			fixes := Explain(&platforms.Machine{OS: "linux", System: platforms.System{Sandbox: c.sandbox}, Process: &process}, nil).Fixes
			if len(fixes) == 0 {
				t.Fatalf("no fix for %+v", process)
			}
			inShell := c.process.Service == nil && c.sandbox == "" && !c.process.Contained
			if got := fmt.Sprint(fixes[0].Summary, fixes[0].Commands, fixes[0].Env); !strings.Contains(got, want) || (len(fixes[0].Env) > 0) != inShell {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}
