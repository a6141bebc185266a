package author

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/prefix/conda"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// RuntimeOptions say how [InitRuntime] describes a driver package.
type RuntimeOptions struct {
	// Name and Version default to those of the driver's conda package.
	Name, Version string
	// Dest is where the manifest will be stored, which is where relative URLs start. It defaults to clresolve.yaml.
	Dest string
	// ICD is the driver's library, relative to the environment. It is needed for a driver that is not recognised.
	ICD string
}

// driverPackage is a conda environment that holds an OpenCL driver.
type driverPackage struct {
	packages   []condaPackage
	goos, arch string
	icd        string
	// driver is zero, and release nil, for a driver that is not recognised.
	driver  conda.Driver
	release *condaPackage
}

// InitRuntime returns the manifest of a driver package, from a file that lists conda packages' URLs.
// A package for which the list has no SHA-256 is fetched.
func InitRuntime(ctx context.Context, client *download.Client, listFile string, options RuntimeOptions) ([]byte, error) {
	dest, err := filepath.Abs(cmp.Or(options.Dest, locate.ManifestName))
	if err != nil {
		return nil, err
	}
	data, origin, err := readDocument(ctx, client, listFile)
	if err != nil {
		return nil, err
	}
	r := &driverPackage{icd: options.ICD}
	if r.packages, err = parseCondaList(data, origin); err != nil {
		return nil, err
	}
	if err := r.findSystem(); err != nil {
		return nil, err
	}
	if err := r.findDriver(); err != nil {
		return nil, err
	}
	name, version := options.Name, options.Version
	if r.release != nil {
		name, version = cmp.Or(name, r.release.name), cmp.Or(version, semVer(r.release.version+".0"))
	}
	id, err := guessIdentity(nil, "opencl-runtime", name, version)
	if err != nil {
		return nil, err
	}
	var d document
	r.writeHead(&d, id)
	for _, p := range r.packages {
		if err := p.completeDigest(ctx, client); err != nil {
			return nil, err
		}
		ref, err := storedURL(channelToken().ReplaceAllString(p.location, "$1/"), dest)
		if err != nil {
			return nil, err
		}
		d.line("      - url: %s\n        sha256: %s", scalar(ref), digestScalar(p.sha256))
	}
	return validated(d.Bytes(), dest)
}

func (r *driverPackage) findSystem() error {
	for _, p := range r.packages {
		switch goos, arch := condaSystem(p.location); {
		case goos == "":
		case r.goos == "":
			r.goos, r.arch = goos, arch
		case goos != r.goos || arch != r.arch:
			return manifest.Errorf(manifest.CodeUsage, "The list mixes packages for %s/%s and %s/%s.", r.goos, r.arch, goos, arch).
				WithFix("make one list for each system")
		}
	}
	if r.goos == "" {
		return manifest.Errorf(manifest.CodeUsage, "No package in the list lies in a folder such as linux-64, so its system is unknown.").
			WithFix("keep the packages in the folders that their channel has them in")
	}
	return nil
}

func (r *driverPackage) findDriver() error {
	if findPackage(r.packages, "ocl-icd-system") != nil {
		return manifest.Errorf(manifest.CodeUsage, "The list has ocl-icd-system, which would load the system's drivers beside this one; two PoCLs crash a process.").
			WithFix("make the environment again without ocl-icd-system")
	}
	for _, driver := range conda.Drivers() {
		release := findPackage(r.packages, driver.Packages...)
		// With --icd, the library decides which driver is meant.
		if known, ok := driver.ICD[r.goos]; release == nil || r.icd != "" && ok && !sameLibrary(r.icd, known) {
			continue
		}
		if r.release != nil {
			return manifest.Errorf(manifest.CodeUsage, "The list has two drivers, %s and %s, and a driver package holds one.", r.release.name, release.name).
				WithFix("make one environment for each driver")
		}
		r.driver, r.release = driver, release
	}
	const nameIt = "name the driver's library, relative to the environment, with --icd"
	switch r.icd = cmp.Or(r.icd, r.driver.ICD[r.goos]); {
	case r.icd != "":
		return nil
	case r.release != nil:
		return manifest.Errorf(manifest.CodeUsage, "Where %s keeps its library on %s is not known.", r.release.name, r.goos).WithFix(nameIt)
	}
	return manifest.Errorf(manifest.CodeUsage, "The list has no OpenCL driver that clresolve knows: pocl-cpu, pocl or intel-opencl-rt.").
		WithFix("add one to the environment, or " + nameIt)
}

// sameLibrary ignores version suffixes: libpocl.so equals libpocl.so.2.
func sameLibrary(a, b string) bool {
	stemA, _, _ := strings.Cut(filepath.Base(a), ".")
	stemB, _, _ := strings.Cut(filepath.Base(b), ".")
	return stemA == stemB
}

func (r *driverPackage) writeHead(d *document, id identity) {
	d.comment(0, "A driver package, which `clresolve install --with-runtime` adds where no device fits and a CPU would do.")
	hasLinker := slices.ContainsFunc(r.packages, func(p condaPackage) bool { return strings.HasPrefix(p.name, "ld_impl_") })
	if r.driver.NeedsLinker && r.goos == "linux" && !hasLinker {
		d.comment(0, "Warning: the list has no linker, so on a machine without ld this driver's kernels silently compute nothing.")
		d.comment(0, "Add ld_impl_linux-64, or its counterpart for this architecture, to the environment.")
	}
	d.identity(id)
	d.line("\nprovides:")
	if r.release == nil || r.goos != "linux" {
		d.comment(2, "Unconfirmed: compare these with what clinfo says in the environment.")
	}
	d.line("  icd: %s", scalar(filepath.ToSlash(r.icd)))
	if name, file := conda.Loader(r.goos); name != "" && findPackage(r.packages, name) != nil {
		d.line("  loader: %s", file)
	}
	major := 0
	if r.release != nil {
		major = append(manifest.VersionNumbers(r.release.version), 0)[0]
	}
	version := "1.2"
	if r.release != nil && major >= r.driver.OpenCL3Since {
		version = "3.0"
	}
	d.line("  version: %q\n  double: %t\n  device: cpu", version, r.release != nil)
	if r.release != nil && major >= r.driver.MeasuredVersion && r.goos == "linux" && r.arch == "amd64" {
		d.line("  extensions:\n    - %s", strings.Join(strings.Fields(r.driver.Extensions), "\n    - "))
		d.line("  features:\n    - %s", strings.Join(strings.Fields(r.driver.Features), "\n    - "))
	}
	d.line("\nartifacts:\n  - id: %s-%s", r.goos, r.arch)
	d.system(r.goos, r.arch)
	if r.driver.Glibc != "" && r.goos == "linux" && major >= r.driver.MeasuredVersion {
		d.line(`    glibc: ">=%s"`, r.driver.Glibc)
	}
	d.line("    conda:")
}
