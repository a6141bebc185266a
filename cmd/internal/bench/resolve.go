package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/graphs"
)

// machine has no doubles, so the releases that need them do not fit it.
const machine = "internal/machinefile/fleet/intel-iris-xe.json"

func resolve(b *bench) error {
	for _, shape := range append([]graphs.Shape{graphs.Plain}, graphs.Shapes...) {
		if err := b.resolveShape(shape); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) resolveShape(shape graphs.Shape) error {
	// One root requires all the plugins, so that neither tool has a long command line to read.
	root := graphs.Release{Name: "root", Version: 1, Requires: map[string]string{}}
	for i := range graphs.Plugins {
		root.Requires[graphs.Name(i)] = ">=1"
	}
	small, large := append(shape.Releases(20), root), append(shape.Releases(200), root)
	plan, err := b.resolver(shape.Name+"-20.json", "`"+shape.Name+"`", small)
	if err != nil {
		return err
	}
	tenfold, err := b.resolver(shape.Name+"-200.json", plan.label+", 200 versions", large)
	if err != nil {
		return err
	}
	lock := *plan
	lock.label, lock.args = plan.label+", `-o` a lock", slices.Concat(plan.args, []string{"-o", "clresolve.lock"})

	wheels := shape.Name + "-wheels"
	if err := b.writeWheels(wheels, small); err != nil {
		return err
	}
	warm := &contender{label: "uv, warm cache", check: plan.check, args: []string{
		"uv", "pip", "compile", "--offline", "--no-index", "--find-links", wheels, "--no-annotate", "--no-header",
		"--python", python, "--cache-dir", "uv-warm", "requirements.in"}}
	cold := &contender{label: "uv, no cache", check: plan.check, prepare: "rm -rf uv-cold",
		args: strings.Fields(strings.Replace(strings.Join(warm.args, " "), "uv-warm", "uv-cold", 1))}
	if _, err := b.once(warm); err != nil {
		return err
	}
	if err := b.race(5, plan, warm, &lock, cold, tenfold); err != nil {
		return err
	}
	goal := target{ratio: 0.35, memory: 100}
	if shape.Name == "plain" || shape.Name == "floors" {
		goal.ratio = 0.25
	}
	b.row(plan, warm, goal)
	b.row(plan, cold, target{ratio: 1, memory: 100})
	b.row(&lock, warm, target{ratio: 1, memory: 100})
	plan.label = "20 versions"
	b.row(tenfold, plan, target{ratio: 12})
	return nil
}

// resolver writes the releases as an index, and returns the command that resolves them.
func (b *bench) resolver(file, label string, releases []graphs.Release) (*contender, error) {
	index, err := graphs.Index(releases)
	if err != nil {
		return nil, err
	}
	data, err := index.Marshal("")
	if err != nil {
		return nil, err
	}
	machineFile, err := filepath.Abs(machine)
	if err != nil {
		return nil, err
	}
	return &contender{label: label, check: solves(releases),
		args: []string{b.clresolve, "resolve", "root", "--index", file, "--machine", machineFile}}, b.write(file, data)
}

// solves returns a check that the versions in either tool's output are a solution of the graph.
func solves(releases []graphs.Release) func(string) error {
	pin := regexp.MustCompile(`(?m)^[✓ ]*(root|plugin-\d+)(?: |==)(\d+)\.0\.0(?: would be|$)`)
	return func(output string) error {
		chosen := map[string]int{}
		for _, match := range pin.FindAllStringSubmatch(output, -1) {
			chosen[match[1]], _ = strconv.Atoi(match[2])
		}
		if len(chosen) != graphs.Plugins+1 {
			return fmt.Errorf("it chose %d plugins:\n%.2000s", len(chosen), output)
		}
		for _, r := range releases {
			if chosen[r.Name] != r.Version {
				continue
			}
			if r.NeedsDouble {
				return fmt.Errorf("it chose %s %d, which does not fit", r.Name, r.Version)
			}
			for name, text := range r.Requires {
				if accepted, err := manifest.ParseRange(text); err != nil || !accepted.Contains(semver.New(uint64(chosen[name]), 0, 0, "", "")) {
					return fmt.Errorf("it chose %s %d, but %s requires %s", name, chosen[name], r.Name, text)
				}
			}
		}
		return nil
	}
}

// writeWheels writes the graph for uv. An unfit release is a wheel for another system, which uv can pass over
// by its name alone.
func (b *bench) writeWheels(dir string, releases []graphs.Release) error {
	for _, r := range releases {
		stem, tag := fmt.Sprintf("%s-%d.0.0", strings.ReplaceAll(r.Name, "-", "_"), r.Version), "py3-none-any"
		if r.NeedsDouble {
			tag = "py3-none-win_amd64"
		}
		metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %d.0.0\n", r.Name, r.Version)
		for _, name := range slices.Sorted(maps.Keys(r.Requires)) {
			metadata += "Requires-Dist: " + name + r.Requires[name] + "\n"
		}
		var data bytes.Buffer
		wheel := zip.NewWriter(&data)
		for _, member := range [][2]string{{"METADATA", metadata}, {"WHEEL", "Wheel-Version: 1.0\nTag: " + tag + "\n"}, {"RECORD", ""}} {
			file, err := wheel.Create(stem + ".dist-info/" + member[0])
			if err == nil {
				_, err = io.WriteString(file, member[1])
			}
			if err != nil {
				return err
			}
		}
		if err := cmp.Or(wheel.Close(), b.write(dir+"/"+stem+"-"+tag+".whl", data.Bytes())); err != nil {
			return err
		}
	}
	return b.write("requirements.in", []byte("root\n"))
}
