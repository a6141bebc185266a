// Command bench times the release binary beside the tools that it is judged against, and prints the Markdown
// tables of docs/contributing/performance.md. Run it on Linux, at the top of a checkout:
//
//	go run ./cmd/internal/bench [probe] [trace] [resolve] [install] [hook] [fleet]
//
// It exits with 1 if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type suite struct {
	name string
	// tools are the commands that print the versions of what the suite needs.
	tools [][]string
	run   func(*bench) error
}

var suites = []suite{
	{"probe", [][]string{{"clinfo", "--version"}, {python, "-c", "import pyopencl; print('pyopencl', pyopencl.VERSION_TEXT)"}}, probe},
	{"trace", [][]string{{"gcc", "--version"}}, watching},
	{"resolve", [][]string{{"uv", "--version"}}, resolve},
	{"install", [][]string{{"curl", "--version"}, {"sha256sum", "--version"}, {"tar", "--version"}, {"gzip", "--version"}}, install},
	{"hook", [][]string{{python, "--version"}}, hook},
	{"fleet", nil, fleet},
}

// bench is one run of the tool.
type bench struct {
	ctx context.Context
	// dir holds the workloads, and is the working folder of each command.
	dir       string
	clresolve string
	// rounds, unless 0, replaces each comparison's own number of rounds.
	rounds int
	missed bool
}

func main() {
	b := &bench{}
	flag.StringVar(&b.clresolve, "binary", "", "time this `program` instead of building a release")
	flag.IntVar(&b.rounds, "rounds", 0, "time each command this many times")
	keep := flag.Bool("keep", false, "leave the workloads in place, for profiling")
	flag.Parse()
	if err := b.run(flag.Args(), *keep); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(names []string, keep bool) (err error) {
	chosen := slices.DeleteFunc(slices.Clone(suites), func(s suite) bool { return len(names) > 0 && !slices.Contains(names, s.name) })
	if len(chosen) < len(names) || b.rounds < 0 || runtime.GOOS != "linux" {
		return errors.New("usage, on Linux: bench [flags] [probe] [trace] [resolve] [install] [hook] [fleet]")
	}
	var stop context.CancelFunc
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.dir, err = os.MkdirTemp("", "clresolve-bench-"); err != nil {
		return err
	}
	if keep {
		fmt.Fprintln(os.Stderr, "The workloads are in", b.dir)
	} else {
		defer os.RemoveAll(b.dir)
	}
	if err := b.introduce(chosen); err != nil {
		return err
	}
	if b.clresolve == "" {
		err = b.buildRelease()
	} else {
		b.clresolve, err = filepath.Abs(b.clresolve)
	}
	if err != nil {
		return err
	}
	for _, s := range chosen {
		fmt.Printf("\n| %s%s | Time | Peak memory | Against | Time | Peak memory | Ratio | Target | Holds |\n", strings.ToUpper(s.name[:1]), s.name[1:])
		fmt.Println("|---|--:|--:|---|--:|--:|--:|---|---|")
		if err := s.run(b); err != nil {
			return err
		}
	}
	if b.missed {
		return errors.New("a target was missed")
	}
	return nil
}

// introduce prints the processor and the tools' versions, and so finds a missing tool before any long work.
func (b *bench) introduce(chosen []suite) error {
	if _, err := exec.LookPath(gnuTime); err != nil {
		return fmt.Errorf("GNU time measures the memory: %w", err)
	}
	versions := []string{runtime.Version()}
	for _, s := range chosen {
		for _, tool := range s.tools {
			output, err := b.output(tool...)
			if err != nil {
				return err
			}
			line, _, _ := strings.Cut(output, "\n")
			words := strings.Fields(line)
			number := slices.IndexFunc(words, func(word string) bool { return word[0] >= '0' && word[0] <= '9' })
			if number > 0 {
				line = words[0] + " " + strings.TrimSuffix(words[number], ")")
			}
			versions = append(versions, line)
		}
	}
	info, _ := os.ReadFile("/proc/cpuinfo")
	model := runtime.GOARCH
	for line := range strings.Lines(string(info)) {
		if key, value, _ := strings.Cut(line, ":"); strings.HasPrefix(key, "model name") {
			model = strings.TrimSpace(value)
		}
	}
	fmt.Printf("%s, %d cores; %s.\n", model, runtime.NumCPU(), strings.Join(versions, ", "))
	return nil
}

func (b *bench) buildRelease() error {
	build := exec.CommandContext(b.ctx, "go", "run", "./cmd/internal/release", "-version", "0.0.0", "-targets", "linux/"+runtime.GOARCH, "-o", b.dir)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the release: %w\n%s", err, output)
	}
	folder := "clresolve-0.0.0-linux-" + runtime.GOARCH
	b.clresolve = b.path(folder, "clresolve")
	_, err := b.output("tar", "-xzf", folder+".tar.gz")
	return err
}

func (b *bench) path(elements ...string) string {
	return filepath.Join(append([]string{b.dir}, elements...)...)
}

func (b *bench) write(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(b.path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(b.path(name), data, 0o644)
}
