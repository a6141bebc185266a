package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// What --print takes. The lists of nodes are for check alone.
const (
	printStatus   = "status"
	printNodelist = "nodelist"
	printExclude  = "exclude"
)

func (f *flags) printsNodes() bool { return f.print == printNodelist || f.print == printExclude }

// The shared flags, in the groups in which commands show them.
var (
	prefixFlags  = []string{"prefix"}
	probeFlags   = []string{"app", "loader", "sysroot", "timeout"}
	quickFlags   = []string{"quick"}
	machineFlags = []string{"machine", "os", "arch"}
	networkFlags = []string{"offline", "ca-file"}
	sourceFlags  = []string{"index", "trust", "allow-http", "offline", "ca-file"}
	choiceFlags  = []string{"host", "pre", "with-runtime"}
	waitFlags    = []string{"wait"}
)

// flags holds the flags that several commands share.
type flags struct {
	set *pflag.FlagSet

	json, exitZero, verbose bool
	report, print, progress string
	prefix, goos, arch      string
	machines, hosts         []string
	options                 installer.Options
}

func (f *flags) defineOutput(set *pflag.FlagSet) {
	set.BoolVar(&f.json, "json", false, "print one JSON object and nothing else, failures included")
	set.StringVar(&f.report, "report", "", "also write that object to `FILE`")
	set.StringVar(&f.print, "print", "", "print just the `status`: ready, degraded, needs-run, incomplete, unknown or failed")
	set.BoolVar(&f.exitZero, "exit-zero", false, "exit 0 whatever happens, for installers that any other code would stop")
	set.StringVar(&f.progress, "progress", progressAuto, "`auto` (bars on a terminal), json (a line for each event, on stderr) or none")
	set.BoolVarP(&f.verbose, "verbose", "v", false, "show notes, all the evidence and every fix")
}

func (f *flags) define(set *pflag.FlagSet) {
	f.set = set
	o := &f.options
	set.StringVar(&f.prefix, "prefix", "", "the `DIR` that plugins go in (default: in your data folder)")
	set.StringVar(&o.App, "app", "", "the `DIR` of the application's conda environment, venv or bundle, or its Python")
	set.StringVar(&o.Loader, "loader", "", "the application's OpenCL loader `FILE`")
	set.StringVar(&o.Probe.Sysroot, "sysroot", "", "read hardware and system facts under `DIR`")
	set.DurationVar(&o.Probe.Timeout, "timeout", probe.DefaultTimeout, "the deadline for one driver")
	set.BoolVar(&o.Probe.Quick, "quick", false, "skip the test kernel")
	set.StringArrayVar(&f.machines, "machine", nil, "judge a machine `FILE`, clinfo's output (- for stdin) or a fleet profile instead of this machine")
	set.StringVar(&f.goos, "os", "", "the `SYSTEM` of a --machine that does not say: linux, windows or darwin")
	set.StringVar(&f.arch, "arch", "", "the `ARCH` of a --machine that does not say, such as amd64")
	set.StringArrayVar(&o.Indexes, "index", nil, "look names up in this `DIR|FILE|URL`; repeatable, and the first that has a name wins")
	set.StringArrayVar(&o.Trust, "trust", nil, "accept only indexes signed by this minisign `KEY` or key file; repeatable")
	set.BoolVar(&o.Fetch.AllowHTTP, "allow-http", false, "accept an unsigned index or manifest over plain HTTP")
	set.BoolVar(&o.Fetch.Offline, "offline", false, "use only local files and the cache")
	set.StringVar(&o.Fetch.CAFile, "ca-file", "", "also trust the certificate authorities in this PEM `FILE`")
	set.StringArrayVar(&f.hosts, "host", nil, "the host application, as `NAME@VERSION`; repeatable")
	set.BoolVar(&o.Prereleases, "pre", false, "consider pre-releases")
	set.BoolVar(&o.WithRuntime, "with-runtime", false, "add a CPU driver, from the index or else conda-forge, if no device here fits")
	set.DurationVar(&o.LockWait, "wait", 10*time.Minute, "how long to wait for another clresolve that is using the prefix or the cache")
	set.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	f.defineOutput(set)
}

// check refuses flags that make no sense, and parses those that have a syntax.
func (f *flags) check(cmd *cobra.Command) error {
	switch {
	case f.print != "" && f.print != printStatus && (!f.printsNodes() || cmd.Name() != "check"):
		return usagef("--print takes only %q, or for a cluster nodelist or exclude, not %q", printStatus, f.print)
	case f.print != "" && f.json:
		return usagef("--json and --print both want standard output").WithFix("use --report FILE for the JSON object")
	case !slices.Contains(progressModes, f.progress):
		return usagef("--progress takes %s, not %q", wordlist.Join(progressModes, "or"), f.progress)
	case f.options.Probe.Timeout <= 0 || f.options.LockWait <= 0:
		return usagef("--timeout and --wait take a positive duration, such as 30s")
	case len(f.machines) > 0 && cmd.Flags().Lookup("machine").Hidden:
		return usagef("%s works on this machine only, so it takes no --machine", cmd.Name())
	case len(f.machines) == 0 && f.goos+f.arch != "":
		return usagef("--os and --arch fill in what a --machine lacks, and there is none")
	}
	f.options.Fetch.Timing.Lock = f.options.LockWait
	for _, text := range f.hosts {
		host, err := manifest.ParseHost(text)
		if err != nil {
			return usagef("--host: %w", err)
		}
		f.options.Hosts = append(f.options.Hosts, host)
	}
	if err := checkPaths(cmd); err != nil {
		return err
	}
	return checkReports(cmd)
}
