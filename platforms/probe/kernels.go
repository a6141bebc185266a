package probe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
	"github.com/clresolve/clresolve/platforms/internal/opencl"
)

// kernelJob has a child build authors' kernels on one device.
type kernelJob struct {
	Device   deviceKey
	Programs []program
}

// program is one kernel, ready for the compiler.
type program struct {
	// Dir holds its files, and is the working folder of its build. Relative paths after -I need no quoting,
	// which drivers do not agree on.
	Dir, Source, Options string
	Tests                []manifest.KernelTest
}

// buildStep and testStep name a build and a test as if each were a device under test, so that each gets its own
// deadline.
func buildStep(kernel int) deviceKey      { return deviceKey{"build", kernel} }
func testStep(kernel, test int) deviceKey { return deviceKey{"test " + strconv.Itoa(test), kernel} }

// TryKernels builds kernels on a device of a machine that [Run] gave for the same options, and with test it also
// runs their tests. It stops at the first kernel that fails, so there may be fewer results than kernels.
// There are none if the device is no longer there. Kernels must come from [manifest.Manifest.NeedsOf].
func TryKernels(ctx context.Context, options Options, m *platforms.Machine, d *platforms.Device, kernels []manifest.Kernel, test bool) ([]platforms.KernelResult, error) {
	dir, err := os.MkdirTemp("", "clresolve-kernels-")
	if err != nil {
		return nil, kernelFilesError(err)
	}
	defer os.RemoveAll(dir)
	work := &kernelJob{}
	for i := range kernels {
		prepared, err := prepare(&kernels[i], filepath.Join(dir, strconv.Itoa(i)))
		if err != nil {
			return nil, kernelFilesError(err)
		}
		if test {
			prepared.Tests = kernels[i].Tests
		}
		work.Programs = append(work.Programs, prepared)
	}
	for s, device := range devicesByKey(m) {
		if device.ID == d.ID {
			work.Device = s
		}
	}
	p, err := newProber(ctx, options)
	if err != nil {
		return nil, err
	}
	j := p.loaderJob(nil)
	if driver := m.Driver(d.Driver); driver != nil {
		j = p.directJob(p.addLibraryPath(driver.Library), driver.Env)
	} else if runtime.GOOS == "darwin" && d.Family == platforms.FamilyApple {
		j = job{Library: framework}
	}
	j.Kernels = work
	t := p.runDirect(j)
	if err := p.close(); err != nil {
		return nil, err
	}
	results := work.results(t)
	for i := range results {
		log := &results[i].Outcome.Output
		*log = sourceName().ReplaceAllString(*log, "${1}"+strings.ReplaceAll(kernels[i].Name(), "$", "$$")+":")
	}
	return results, nil
}

func kernelFilesError(err error) error {
	return manifest.Errorf(manifest.CodePrefixUnavailable, "cannot write the kernels' files for the compiler: %w", err).
		WithFix("set TMPDIR to a folder that you can write")
}

// prepare writes a kernel's files into dir.
func prepare(k *manifest.Kernel, dir string) (program, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return program{}, err
	}
	for name, text := range k.Files() {
		local, err := filepath.Localize(name)
		if err == nil {
			err = os.MkdirAll(filepath.Join(dir, filepath.Dir(local)), 0o700)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, local), []byte(text), 0o600)
		}
		if err != nil {
			return program{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	// The last line changes with the includes, which not every driver's own cache takes into account.
	source := fmt.Sprintf("%s\n\n// %s\n", cmp.Or(k.Source, k.Files()[k.File]), k.Digest())
	var options []string
	for option := range strings.FieldsSeq(k.Options) {
		if folder, ok := strings.CutPrefix(option, "-I"); ok {
			options = append(options, includeOption(dir, folder))
		} else {
			options = append(options, option)
		}
	}
	if len(k.Files()) > 1 || k.File == "" && len(k.Files()) > 0 {
		options = slices.Insert(options, 0, includeOption(dir, path.Dir(k.File)))
	}
	return program{Dir: dir, Source: source, Options: strings.Join(options, " ")}, nil
}

// includeOption returns the option that finds a kernel's includes. Its path is absolute only on macOS, whose compiler
// is a service with a working folder of its own.
func includeOption(dir, folder string) string {
	if runtime.GOOS == "darwin" {
		folder = filepath.Join(dir, folder)
	}
	return "-I " + folder
}

// sourceName matches what the drivers of NVIDIA, Mesa, PoCL, AMD and Apple call a program's own text in a log.
var sourceName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(^|\s)(<kernel>|input\.cl|\S*/tempfile\S*\.cl|\S*/CompileSource|<program source>):`)
})

// serve builds and tests the kernels. It runs in the child.
func (w *kernelJob) serve(shown listing, devices []opencl.Device, send func(event)) {
	index := slices.IndexFunc(shown.Devices, func(listed listedDevice) bool { return listed.Key == w.Device })
	if index < 0 {
		return
	}
	passes := func(step deviceKey, do func() platforms.Outcome) bool {
		send(event{Testing: &step})
		outcome := do()
		send(event{Tested: &outcome})
		return !outcome.Broken()
	}
	session := sync.OnceValue(devices[index].Open) // This puts it under the first build's deadline.
	for i, p := range w.Programs {
		var built opencl.Program
		if os.Chdir(p.Dir) != nil || !passes(buildStep(i), func() (outcome platforms.Outcome) {
			built, outcome = session().Build(p.Source, p.Options)
			return outcome
		}) {
			return
		}
		for n, test := range p.Tests {
			if !passes(testStep(i, n), func() platforms.Outcome { return session().Test(built, test) }) {
				return
			}
		}
	}
}

// results collects the child's outcomes. A kernel has a result only if the child finished it or failed in it.
func (w *kernelJob) results(t *childResult) (results []platforms.KernelResult) {
	for i, p := range w.Programs {
		result := platforms.KernelResult{Outcome: t.tests[buildStep(i)]}
		for n := 0; n < len(p.Tests) && result.Outcome.State == platforms.StateOK; n++ {
			result = platforms.KernelResult{Outcome: t.tests[testStep(i, n)], Ran: true}
		}
		if result.Outcome.State == "" {
			break
		}
		results = append(results, result)
	}
	return results
}

// CompilerStamp returns a digest that changes whenever a device might build a kernel differently: with its driver's
// file, its version and its variables. Unlike a [Fingerprint], it survives a reboot and a launch.
func CompilerStamp(options Options, m *platforms.Machine, d *platforms.Device) string {
	variables := variablesWhere(options.Env, families.IsWatched)
	if driver := m.Driver(d.Driver); driver != nil {
		maps.Copy(variables, driver.Env)
	}
	maps.DeleteFunc(variables, func(name, _ string) bool {
		return slices.ContainsFunc(visibilityMarks, func(mark string) bool { return strings.Contains(name, mark) })
	})
	file := m.System.Kernel // Apple's framework has no file, and changes with the system.
	if info, err := os.Stat(d.Driver); err == nil {
		file = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	sum := sha256.Sum256(fmt.Appendln(nil, d.ID, d.Name, d.Driver, file, d.DriverVersion, d.PlatformVersion, d.VersionText, d.Extensions, variables))
	return hex.EncodeToString(sum[:])
}

// visibilityMarks are parts of the names of variables that only decide which drivers and devices are found,
// or where a driver keeps its cache. A launch sets several of them.
var visibilityMarks = []string{"OCL_ICD_", "OPENCL_", "_VISIBLE_", "RUSTICL_ENABLE", "CACHE", "LD_", "ORDINAL", "AFFINITY"}
