package procs

import "testing"

func TestTheServiceOfAControlGroup(t *testing.T) {
	const manager = "0::/user.slice/user-1000.slice/user@1000.service/"
	for _, c := range []struct {
		groups, unit string
		ofUser       bool
	}{
		{"0::/system.slice/boinc-client.service\n", "boinc-client.service", false},
		{"0::/system.slice/system-a.slice/a@1.service/worker\n", "a@1.service", false},
		{"5:devices:/other.service\n1:name=systemd:/system.slice/a.service\n0::/\n", "a.service", false},
		{manager + "app.slice/jupyter.service\n", "jupyter.service", true},
		{manager + "app.slice/app-org.kde.konsole@3f.service\n", "", false},
		{manager + "app.slice/app-flatpak-org.darktable.Darktable-77.scope\n", "", false},
		{"0::/user.slice/user-1000.slice/session-2.scope\n", "", false},
		{"0::/system.slice/docker-3f.scope/system.slice/inner.service\n", "", false},
		{"", "", false},
	} {
		if unit, ofUser := unitOf(c.groups); unit != c.unit || ofUser != c.ofUser {
			t.Errorf("%q gives %q and %t, want %q and %t", c.groups, unit, ofUser, c.unit, c.ofUser)
		}
	}
}
