package conda

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
)

// PoCLName names the driver package that --with-runtime installs when no index has one: conda-forge's PoCL.
// The user's own conda tool chooses and downloads its conda packages.
const PoCLName = "conda-forge-pocl"

// SolvePoCL returns the manifest of PoCLName, with the conda packages that conda-forge has today.
func (f Forge) SolvePoCL(ctx context.Context) (*manifest.Manifest, error) {
	loader, _ := Loader(runtime.GOOS)
	records, err := f.Solve(ctx, strings.Fields(PoCL().Packages[0]+" "+loader+" "+Linker(runtime.GOOS, runtime.GOARCH)))
	if err != nil {
		return nil, err
	}
	return PoCLManifest(records), nil
}

// PoCLManifest returns the manifest of PoCLName made of these conda packages. With none, it only says what
// the driver provides. An install checks those claims on the real device.
func PoCLManifest(records []Record) *manifest.Manifest {
	pocl := PoCL()
	m := &manifest.Manifest{
		Schema: manifest.SchemaVersion, Name: PoCLName, Version: semver.New(0, 0, 0, "", ""), Summary: "PoCL, an OpenCL driver for the CPU",
		Provides: &manifest.Provides{
			ICD: pocl.ICD[runtime.GOOS], Version: manifest.APIVersion{Major: 3}, Double: true, Device: manifest.CPU,
			Extensions: strings.Fields(pocl.Extensions), Features: strings.Fields(pocl.Features),
		},
		Artifacts: []manifest.Artifact{{ID: runtime.GOOS + "-" + runtime.GOARCH, OS: runtime.GOOS, Arch: runtime.GOARCH}},
	}
	_, m.Provides.Loader = Loader(runtime.GOOS)
	for _, r := range records {
		m.Artifacts[0].Conda = append(m.Artifacts[0].Conda, manifest.CondaPackage{URL: r.URL, SHA256: r.SHA256})
		if r.Name == pocl.Packages[0] {
			n := slices.Concat(manifest.VersionNumbers(r.Version), []int{0, 0, 0})
			m.Version = semver.New(uint64(n[0]), uint64(n[1]), uint64(n[2]), "", "")
		}
	}
	return m
}
