package diagnose_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

func TestCrashFixesGoForwardThenBack(t *testing.T) {
	pocl := platforms.Driver{Family: platforms.FamilyPoCL, Library: "/usr/lib/a b/libpocl.so.2"}
	for _, c := range []struct {
		os, distro string
		driver     platforms.Driver
		back       string
	}{
		{"windows", "", platforms.Driver{Family: platforms.FamilyIntel, Library: `C:\Windows\igdrcl64.dll`}, "Roll Back Driver"},
		{"linux", "debian", pocl, "dpkg -S '/usr/lib/a b/libpocl.so.2'"},
		{"linux", "fedora", pocl, "sudo dnf downgrade"},
		{"linux", "manjaro", pocl, "sudo pacman -U"},
		{"linux", "nixos", pocl, "--rollback"},
		{"linux", "debian", platforms.Driver{Family: platforms.FamilyNvidia, Library: "/usr/lib/libnvidia-opencl.so.1"}, "kernel module and its libraries"},
		{"linux", "debian", platforms.Driver{Family: platforms.FamilyPoCL, Origin: platforms.OriginPrefix}, "clresolve rollback"},
		{"linux", "debian", platforms.Driver{Family: platforms.FamilyClover}, ""},
		{"darwin", "", platforms.Driver{Family: platforms.FamilyApple}, ""},
	} {
		fixes := diagnose.CrashFixes(&platforms.Machine{OS: c.os, System: platforms.System{Distro: c.distro}}, &c.driver)
		if c.back == "" {
			if len(fixes) != 1 || fixes[0].Kind == manifest.FixRollBackDriver {
				t.Errorf("%s has no way back, but got %v", c.driver.Family, fixes)
			}
		} else if len(fixes) != 2 || fixes[0].Kind != manifest.FixUpdateDriver || fixes[1].Kind != manifest.FixRollBackDriver ||
			!strings.Contains(fmt.Sprint(fixes[1]), c.back) {
			t.Errorf("%s on %s %s: want an update, then %q, but got %v", c.driver.Family, c.os, c.distro, c.back, fixes)
		}
	}
}
