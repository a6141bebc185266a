//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clresolve/clresolve/cmd/internal/cli"
	"github.com/clresolve/clresolve/testdata/rig"
)

// commandIn returns the program, set to run in a folder that is also its home and has no driver.
func commandIn(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(program(), args...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "OCL_ICD_VENDORS=" + dir}
	return cmd
}

func TestNoCommandShowsACredential(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	place := "al:Hunter2@" + strings.TrimPrefix(server.URL, "http://") + "/x?token=Hunter2"
	for _, command := range cli.Command().Commands() {
		t.Run(command.Name(), func(t *testing.T) {
			t.Parallel()
			for _, location := range []string{place, "http://" + place} {
				for _, args := range placesFor(command, location) {
					dir := t.TempDir()
					args = append([]string{command.Name(), "--report", "report.json", "--verbose", "--progress", "json"}, args...)
					output, _ := commandIn(dir, args...).CombinedOutput()
					report, _ := os.ReadFile(filepath.Join(dir, "report.json"))
					if said := string(output) + string(report); said == "" || strings.Contains(strings.ToLower(said), "hunter2") {
						t.Errorf("%q printed:\n%s", args, said)
					}
				}
			}
		})
	}
}

// placesFor returns command lines that have a location as the argument, and as each flag's value.
func placesFor(command *cobra.Command, location string) [][]string {
	var arguments []string
	if command.ValidateArgs(nil) != nil {
		arguments = []string{"plugin"}
	}
	lines := [][]string{{location}}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() != "bool" {
			lines = append(lines, append([]string{"--" + flag.Name, location}, arguments...))
		}
	})
	return lines
}

func TestValidateMasksTheLineThatItQuotes(t *testing.T) {
	dir, password := t.TempDir(), strings.Repeat("Hunter2", 20)
	rig.Write(t, filepath.Join(dir, "clresolve.yaml"), "schema: 1\nname: a\nversion: 1.0.0\nartifacts:\n"+
		"- {url: 'https://al:"+password+"@example.org/a.zip?token=Hunter2', id: a, sha256: x}\n"+
		"- {id: b, sha256: 'https://al:"+password+"@example.org/b.zip', url: 'ftp://al:Hunter2@example.org/b.zip'}\n")
	for _, format := range []string{"--format=text", "--format=github", "--json"} {
		if output, _ := commandIn(dir, "validate", format).CombinedOutput(); strings.Contains(string(output), "Hunter2") || !strings.Contains(string(output), "sha256") {
			t.Errorf("%s:\n%s", format, output)
		}
	}
}

func TestLostOutputIsAFailure(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	for _, line := range []string{"probe --json", "probe", "list --print status", "schema", "env", "--version", "help", "completion bash"} {
		var said strings.Builder
		cmd := commandIn(t.TempDir(), strings.Fields(line)...)
		cmd.Stdout, cmd.Stderr = full, &said
		if _ = cmd.Run(); cmd.ProcessState.Success() || !strings.Contains(said.String(), "no space left") {
			t.Errorf("%s: exit code %d, and %q", line, cmd.ProcessState.ExitCode(), said.String())
		}
	}
}

func TestAClosedPipeCostsNoReport(t *testing.T) {
	dir := t.TempDir()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	plugin := rig.Write(t, filepath.Join(dir, "a.yaml"), "{schema: 1, name: a, version: 1.0.0}")
	cmd := commandIn(dir, "install", plugin, "--exit-zero", "--report", "report.json", "--progress", "json")
	cmd.Stdout, cmd.Stderr = writer, writer
	err = cmd.Run()
	if report, _ := os.ReadFile(filepath.Join(dir, "report.json")); err != nil || !strings.Contains(string(report), `"ok": true`) {
		t.Errorf("got %v and %s", err, report)
	}

	// The command that run starts still dies of one.
	cmd = commandIn(dir, "run", "--", rig.Tool(t, "yes"))
	cmd.Stdout = writer
	if err := cmd.Run(); err == nil || err.Error() != "signal: broken pipe" {
		t.Errorf("got %v", err)
	}
}

func TestRunFailsWith125WhateverItsReport(t *testing.T) {
	for _, command := range []string{"no-such-program", "/bin/sh"} {
		cmd := commandIn(t.TempDir(), "run", "--report", "/dev/null/report.json", "--", command)
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 125 {
			t.Errorf("%s: exit code %d", command, cmd.ProcessState.ExitCode())
		}
	}
}
