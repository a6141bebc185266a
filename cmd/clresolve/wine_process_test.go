//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func wineProcess(w winePrefix) {
	const holder = `C:\current\holder.exe` // Beside its loader.
	w.compile(holder, rig.Testdata("holder", "holder.c"), w.file(currentLoader))
	early := w.driver("early", "type=cpu")
	w.setKeys(map[string][]string{khronosKey: {enabled(early)}})
	cmd := w.command(w.Context(), holder)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	var id, devices int
	if err == nil {
		defer func() { _, _ = cmd.Process.Signal(os.Kill), cmd.Wait() }()
		_, err = fmt.Fscanf(output, "process %d has %d devices", &id, &devices)
	}
	if err != nil || devices != 1 {
		w.Fatalf("the holder has %d devices: %v", devices, err)
	}
	pid := strconv.Itoa(id)
	r := w.ask(0, "check", "--pid", pid)
	if r.Process.Loader != currentLoader || !slices.Equal(r.Process.Drivers, []string{early}) || r.Process.Unmatched != nil || len(r.Software[0].Candidates) != 1 {
		w.Errorf("got %+v and %+v", r.Process, r.Software)
	}

	w.setKeys(map[string][]string{khronosKey: {enabled(early), enabled(w.driver("late"))}})
	w.contains(w.finding(w.ask(3, "check", "--pid", pid, "--device-type", "gpu"), manifest.CodeRestartNeeded).Summary, "late", "after it had started")
	w.finding(w.ask(2, "check", "--pid", "999999"), manifest.CodeUsage)
}
