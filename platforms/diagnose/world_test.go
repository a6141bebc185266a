package diagnose_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// A world is a model of a computer and of its distribution's packages, traps included. It is written from the
// packages' own behaviour and knows nothing of the driver table, so that it can judge the table's advice.
type world struct {
	system
	cards     []gpu
	container string
	// passed is whether the container was given the GPUs.
	passed bool

	// nvidiaLibrary and nvidiaModule are branches, or 0. Any NVIDIA package keeps nouveau from loading.
	nvidiaLibrary, nvidiaModule int
	openModule, noNouveau       bool
	// neo is Intel's release as a number, such as 2343.
	neo                         int
	neoLegacy, rocm, mesa, pocl bool
	rusticl                     string
}

type system struct {
	id, version, kernel string
	// nvidia, neo and mesa are the releases in its ordinary packages.
	nvidia, neo, mesa int
}

type gpu struct {
	vendor, id uint32
	// first and last bound the releases of its vendor's driver that serve it.
	first, last int
	// module is the NVIDIA module that it must have, if only one works.
	module, mesa string
}

const newest = 9999

var (
	systems = []system{
		{"debian", "12", "6.1.0-37-amd64", 535, 2243, 2203}, {"debian", "13", "6.12.48+deb13-amd64", 550, 0, 2500},
		{"ubuntu", "20.04", "5.15.0-139-generic", 535, 2013, 2102}, {"ubuntu", "22.04", "6.8.0-60-generic", 580, 2214, 2302},
		{"ubuntu", "24.04", "6.8.0-60-generic", 580, 2343, 2502}, {"ubuntu", "24.04", "6.14.0-29-generic", 580, 2343, 2502},
		{"fedora", "44", "6.17.1-300.fc44.x86_64", 590, 2540, 2502}, {"arch", "", "6.17.1-arch1-1", 590, 2540, 2502},
		{"arch", "", "6.12.50-1-lts", 590, 2540, 2502}, {"manjaro", "", "6.12.48-1-MANJARO", 590, 2540, 2502},
	}
	gpus = []gpu{
		{0x10de, 0x03d6, 1, 304, "closed", ""}, {0x10de, 0x1080, 200, 390, "closed", ""}, {0x10de, 0x128b, 300, 470, "closed", ""},
		{0x10de, 0x1b80, 367, 580, "closed", ""}, {0x10de, 0x1eb8, 410, newest, "", ""}, {0x10de, 0x2504, 460, newest, "", ""},
		{0x10de, 0x2684, 520, newest, "", ""}, {0x10de, 0x2b85, 570, newest, "open", ""},
		{0x8086, 0x5917, 1, 2435, "", "iris"}, {0x8086, 0x4c8a, 2040, newest, "", "iris"}, {0x8086, 0xa7a0, 2230, newest, "", "iris"},
		{0x8086, 0x7d51, 2409, newest, "", "iris"}, {0x8086, 0xe20b, 2445, newest, "", "iris"},
		{0x1002, 0x6798, 0, 0, "", "radeonsi"}, {0x1002, 0x73bf, 1, newest, "", "radeonsi"},
	}
)

func (g gpu) takes(release int) bool { return release != 0 && g.first <= release && release <= g.last }

func randomWorld(r *rand.Rand) world {
	w := world{system: systems[r.IntN(len(systems))], container: []string{"", "", "", "docker", "podman", "apptainer"}[r.IntN(6)]}
	for range 1 + r.IntN(2) {
		w.cards = append(w.cards, gpus[r.IntN(len(gpus))])
	}
	w.passed, w.rocm, w.neo = r.IntN(2) == 0, r.IntN(4) == 0, []int{0, w.system.neo, w.system.neo, 2540}[r.IntN(4)]
	if w.mesa = r.IntN(4) == 0 && w.system.mesa >= 2301; w.mesa {
		w.rusticl = []string{"", "iris", "radeonsi"}[r.IntN(3)]
	}
	if r.IntN(2) == 0 && slices.ContainsFunc(w.cards, func(g gpu) bool { return g.vendor == platforms.VendorNvidia }) {
		w.nvidiaModule, w.noNouveau = w.nvidia, true
		w.openModule = w.nvidiaModule >= 590 || r.IntN(2) == 0
		w.nvidiaLibrary = []int{w.nvidiaModule, w.nvidiaModule, 0}[r.IntN(3)]
	}
	return w
}

// kernelDriver returns the module that runs a card, and so its display, or "".
func (w world) kernelDriver(g gpu) string {
	switch {
	case g.vendor != platforms.VendorNvidia:
		return map[string]string{"iris": "i915", "radeonsi": "amdgpu"}[g.mesa]
	case g.takes(w.nvidiaModule) && (g.module == "" || w.openModule == (g.module == "open")):
		return "nvidia"
	case !w.noNouveau:
		return "nouveau"
	}
	return ""
}

// An installed driver is a library, and the cards that it serves.
type installed struct {
	library, release, platform string
	serves                     func(gpu) bool
}

func (w world) drivers() (drivers []installed) {
	add := func(present bool, d installed) {
		if present {
			drivers = append(drivers, d)
		}
	}
	release := func(n int) string { return fmt.Sprintf("%d.%d", n/100, n%100) }
	nvidia := w.nvidiaLibrary
	if w.container != "" { // The runtime lends the host's library, with the GPU.
		nvidia = map[bool]int{true: w.nvidiaModule}[w.passed]
	}
	add(nvidia != 0, installed{fmt.Sprintf("libnvidia-opencl.so.%d.1", nvidia), fmt.Sprint(nvidia, ".1"), "NVIDIA CUDA",
		func(g gpu) bool { return w.kernelDriver(g) == "nvidia" && nvidia == w.nvidiaModule }})
	add(w.neo != 0, installed{"libigdrcl.so", release(w.neo), "Intel(R) OpenCL Graphics", func(g gpu) bool { return g.mesa == "iris" && g.takes(w.neo) }})
	add(w.neoLegacy, installed{"libigdrcl_legacy1.so", "24.35", "Intel(R) OpenCL Graphics", func(g gpu) bool { return g.last == 2435 }})
	add(w.rocm, installed{"libamdocl64.so", "", "AMD Accelerated Parallel Processing", func(g gpu) bool { return g.mesa == "radeonsi" && g.takes(1) }})
	add(w.mesa, installed{"libRusticlOpenCL.so.1", release(w.system.mesa), "rusticl",
		func(g gpu) bool { return g.mesa != "" && strings.Contains(w.rusticl, g.mesa) }})
	return drivers
}

func (w world) computes(g gpu) bool {
	return (w.container == "" || w.passed) && slices.ContainsFunc(w.drivers(), func(d installed) bool { return d.serves(g) })
}

// machine returns what a probe of the world would find.
func (w world) machine() *platforms.Machine {
	address := func(i int) string { return fmt.Sprintf("0000:0%d:00.0", i+1) }
	parts := []part{distro(w.id, w.version), env("RUSTICL_ENABLE", w.rusticl), func(m *platforms.Machine) {
		m.System.Kernel, m.System.Container, m.Hardware.NvidiaOpenModule = w.kernel, w.container, w.openModule
		if w.nvidiaModule != 0 {
			m.Hardware.NvidiaModule = fmt.Sprint(w.nvidiaModule, ".1")
		}
	}}
	if w.container == "" || w.passed {
		parts = append(parts, nodes(true, "/dev/dri/renderD128", "/dev/kfd"))
		if w.nvidiaModule != 0 {
			parts = append(parts, nodes(true, "/dev/nvidiactl", "/dev/nvidia-uvm"))
		}
	}
	for i, g := range w.cards {
		parts = append(parts, card(address(i), g.vendor, g.id, "", w.kernelDriver(g)))
	}
	for _, d := range w.drivers() {
		parts = append(parts, driver(d.library+".icd", libs+d.library, d.release))
		for i, g := range w.cards {
			if d.serves(g) && w.computes(g) {
				parts = append(parts, device(manifest.GPU, d.platform, fmt.Sprintf("GPU %04x", g.id), address(i), "3.0", true))
			}
		}
	}
	if w.pocl {
		parts = append(parts, pocl)
	}
	return build(parts...)
}

var branchNumber = regexp.MustCompile(`\b[345][0-9]{2}`)

// apply returns the world after a fix and a restart. It returns false for a fix that is not the user's to carry
// out on this computer, and an error for one that the model does not know.
func (w world) apply(fix manifest.Fix) (_ world, applied bool, err error) {
	says := func(text string) bool { return strings.Contains(fix.Summary, text) }
	if fix.Kind == manifest.FixOtherHardware || says("have the host") || says("on the host") {
		return w, false, nil
	}
	before := w
	if value, set := fix.Env["RUSTICL_ENABLE"]; set {
		w.rusticl = value
	}
	if says("(legacy1") || says("-legacy1") {
		w.neoLegacy = true
	}
	switch {
	case says("Intel's release 21.40"):
		w.neo = 2140
	case says("Intel's release 24.39"):
		w.neo = 2439
	case says("NVIDIA's own repository"):
		w.nvidia = 590
	case says("from AMD (https"):
		w.rocm = true
	case says("Intel's newest release"):
		w.neo = 2540
	case says("from NVIDIA (https"), says("from where that driver came"):
		branch, _ := strconv.Atoi(cmp.Or(branchNumber.FindString(fix.Summary), "590"))
		if w.nvidiaLibrary = branch; !says("OpenCL part of") {
			w.installModule(branch, !says("branch"), true)
		}
	}
	for _, advised := range fix.Commands {
		command := advised.String()
		if err := w.run(strings.TrimPrefix(command, "sudo ")); err != nil {
			return w, false, err
		}
	}
	if len(fix.Commands) == 0 && reflect.DeepEqual(w, before) {
		return w, false, errors.New("the fix changes nothing")
	}
	return w, true, nil
}

func (w *world) run(command string) error {
	tool, _, _ := strings.Cut(command, " ")
	switch {
	case tool == w.container:
		option := map[string]string{"docker": "--gpus all", "podman": "nvidia.com/gpu", "apptainer": "--nv"}[tool]
		w.passed = w.passed || strings.Contains(command, option) || strings.Contains(command, "/dev/dri") || strings.Contains(command, "--rocm")
		return nil
	case tool == "clresolve" && strings.Contains(command, "--device"):
		w.rusticl, w.mesa = "", false // For that program, Mesa is not there.
		return nil
	case command == "clresolve install --with-runtime":
		w.pocl = true
		return nil
	case !slices.Contains(map[string][]string{"debian": {"apt"}, "ubuntu": {"apt"}, "fedora": {"dnf"}, "arch": {"pacman", "yay"}, "manjaro": {"pacman", "yay"}}[w.id], tool):
		return fmt.Errorf("%s is no command here", command)
	}
	headers := strings.Contains(command, "headers") || w.id == "fedora"
	for _, name := range strings.Fields(strings.NewReplacer("$(uname -r)", "", `"$(cat /usr/lib/modules/`, "").Replace(command))[2:] {
		if err := w.install(name, headers); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) install(name string, headers bool) error {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case has("headers", "kernel-devel") || name[0] == '-':
	case name == "bookworm-backports":
		w.system.mesa = 2500
	case name == "linux-generic":
		w.kernel = "6.8.0-60-generic"
	case has("nvidia"):
		w.installNvidia(name, headers)
	case has("pocl"):
		w.pocl = true
	case has("rocm"):
		w.rocm = true
	case has("mesa"):
		w.mesa = w.system.mesa >= 2301
	case has("intel") && has("legacy"):
		w.neoLegacy = true
	case has("intel") && w.system.neo != 0:
		w.neo = max(w.neo, w.system.neo)
	default:
		return fmt.Errorf("there is no package %s", name)
	}
	return nil
}

func (w *world) installNvidia(name string, headers bool) {
	has := func(part string) bool { return strings.Contains(name, part) }
	branch := w.nvidia
	if number := branchNumber.FindString(strings.TrimPrefix(name, "linux612")); number != "" {
		branch, _ = strconv.Atoi(number)
	}
	if w.id == "ubuntu" && branch == 470 && !has("-server") {
		branch = 535 // The package is transitional.
	}
	open := has("-open") && !has("opencl") || name == "akmod-nvidia"
	switch {
	case has("opencl") || has("compute") || has("-cuda"):
		w.nvidiaLibrary = branch
	case name == "nvidia-driver" && w.nvidiaModule == branch: // Either of Debian's modules satisfies it.
	case w.id == "manjaro":
		w.installModule(branch, open, strings.HasPrefix(name, "linux612-"))
	case w.id == "arch" && !has("dkms"):
		w.installModule(branch, open, strings.Contains(w.kernel, "-arch"))
	default:
		tooNew := w.id == "ubuntu" && branch == 470 && strings.HasPrefix(w.kernel, "6.14")
		w.installModule(branch, open || name == "nvidia-open", headers && !tooNew)
		if w.id == "ubuntu" {
			w.nvidiaLibrary = branch
		}
	}
}

func (w *world) installModule(branch int, open, builds bool) {
	w.nvidiaModule, w.openModule, w.noNouveau = branch, open, true
	if !builds {
		w.nvidiaModule = 0
	}
}
