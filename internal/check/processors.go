package check

import (
	"slices"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// otherWordSize judges a 32-bit program on Windows by what is registered for those. None of it can be loaded here, so none of it can pass.
func otherWordSize(j *prediction) *obstacle {
	if j.Machine.OS != "windows" || j.Arch != "386" {
		return nil
	}
	var drivers []string
	for _, e := range j.Machine.Entries {
		if e.Route == platforms.RoutePackage {
			drivers = append(drivers, "Microsoft's OpenCLOn12")
		} else if e.Defect == platforms.DefectOtherBits && e.Library != "" && !slices.Contains(drivers, e.Library) {
			drivers = append(drivers, e.Library)
		}
	}
	remedies := append(fixes(manifest.FixOtherBuild, "use its 64-bit build, if it has one"),
		fixes(manifest.FixInstallDriver, "install the graphics driver from the card's maker, which has a 32-bit part too")...)
	// Only a probe that looked for the loader shows that the rest is absent.
	switch has := j.Machine.System.Loader32; {
	case has != nil && !*has && !j.HasLoaderBeside():
		return j.withoutOpenCL(manifest.CodeLoaderMissing, remedies, "it is a 32-bit program, and SysWOW64 has no OpenCL.dll")
	case has != nil && drivers == nil:
		return j.withoutOpenCL(manifest.CodeDriverMissing, remedies, "it is a 32-bit program, and no 32-bit driver is registered")
	}
	o := newObstacle(resolver.Unknown, manifest.CodeNeedUnknown, nil, "it is a 32-bit program, whose drivers clresolve cannot load")
	if drivers != nil {
		o.note = " It would be given " + wordlist.Join(drivers, "and") + "."
	}
	return o
}

// emulated applies to an x86-64 program on an Arm computer that translates it. Its libraries do not load in this process.
func emulated(j *prediction) *obstacle {
	if !j.Machine.Translates(j.Arch) {
		return nil
	}
	return newObstacle(resolver.Unknown, manifest.CodeNeedUnknown, fixes(manifest.FixOther, platforms.UseTranslatedBuild),
		"it is an x86-64 program, and this clresolve can try only arm64 drivers")
}
