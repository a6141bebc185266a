// Package clinfo reads the output of clinfo, as people paste it, into a [platforms.Machine].
//
// It knows the column layout, AMD's "Key: value" layout, --json, --raw, -l and --raw -l.
// What the text does not say stays unknown.
package clinfo

import (
	"errors"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// MaxSize is the most bytes that Parse reads. A device takes about 50 KB at most.
const MaxSize = 4 << 20

const (
	// maxDevices bounds the platforms and devices of one machine.
	maxDevices = 1024
	maxRuns    = 8
	maxLines   = 100_000
)

// ErrUnrecognized is the cause of Parse's error for text that is something else altogether.
var ErrUnrecognized = errors.New("the text is not clinfo's output")

const saveAgain = "save the whole output of one run"

// Parse reads the output of one run of clinfo, in UTF-8 or, with a byte order mark, UTF-16.
// Prompts, fences, quoting and other programs' output are ignored. Drivers' messages, a failed build of clinfo's own
// kernel and a crash are kept as evidence.
//
// A device that the text counts, or that may have been cut off, is listed with all its facts unknown. The error is a
// *manifest.Error: need-unknown for output that lists no device or is another tool's, else usage.
func Parse(data []byte) (*platforms.Machine, error) {
	if len(data) > MaxSize {
		return nil, manifest.Errorf(manifest.CodeUsage, "the text is larger than %s, which clinfo's output never is", manifest.Size(MaxSize))
	}
	all := Lines(data)
	if len(all) > maxLines {
		return nil, manifest.Errorf(manifest.CodeUsage, "the text has more than %d lines, which clinfo's output never has", maxLines)
	}
	lines, tool := stripOtherTools(all)
	// The fuller layouts come first, since people paste `clinfo -l` above `clinfo`.
	var cutShort error
	for _, read := range []func([]string) []*listing{readJSON, readText, readTree, readRawTree, readFailure} {
		runs := read(lines)
		if len(runs) == 0 {
			continue
		}
		m, err := oneMachine(runs, readMessages(lines))
		// Where one command's output shows no device, another's may.
		if failure, ok := errors.AsType[*manifest.Error](err); ok && failure.Code() == manifest.CodeNeedUnknown {
			cutShort = err
		} else if cutShort == nil || err == nil && len(m.Devices) > 0 {
			return m, err
		}
	}
	if cutShort != nil {
		return nil, cutShort
	}
	if tool != nil {
		return nil, tool.refusal(all)
	}
	return nil, notClinfo(lines)
}

// Lines returns the lines of a paste, without what terminals, mail and quoting have added.
func Lines(data []byte) []string { return splitLines(string(textfile.DecodeLossy(data))) }

// oneMachine refuses to choose between runs that disagree, such as one before and one after a repair.
func oneMachine(runs []*listing, printed messages) (*platforms.Machine, error) {
	if len(runs) > maxRuns {
		return nil, manifest.Errorf(manifest.CodeUsage, "the text holds %d runs of clinfo", len(runs)).WithFix(saveAgain)
	}
	var first *platforms.Machine
	for _, run := range runs {
		m, err := run.machine(printed.crash != "")
		if err != nil {
			return nil, err
		}
		if first == nil {
			first = m
		}
		if !slices.EqualFunc(first.Devices, m.Devices, func(a, b platforms.Device) bool { return a.ID == b.ID }) {
			return nil, manifest.Errorf(manifest.CodeUsage, "the text holds %d runs of clinfo, and they list different devices", len(runs)).
				WithFix("keep only the run that you want judged")
		}
	}
	printed.addTo(first)
	return first, nil
}

func notClinfo(lines []string) error {
	text := strings.Join(lines, "\n")
	reason := "it names no OpenCL platform or device"
	switch {
	case strings.TrimSpace(text) == "":
		reason = "it is empty; `clinfo -l` prints nothing when there is no platform, but plain `clinfo` says so"
	case strings.Contains(text, "Number of platforms") && strings.Contains(text, "Platform Name"):
		reason = "it has some of its words, but the lines have been run together or rewritten"
	}
	return manifest.Errorf(manifest.CodeUsage, "%w: %s", ErrUnrecognized, reason).WithFix(saveAgain, manifest.Command{Text: "clinfo > machine.txt"})
}

// readFailure recognises what clinfo prints in place of a listing when there is no platform or no loader,
// and a crash before it has printed anything.
func readFailure(lines []string) []*listing {
	for _, line := range lines {
		switch {
		case strings.Contains(line, "-1001") && (strings.Contains(line, "clGetPlatformIDs") || strings.Contains(line, "number of platforms")),
			strings.Contains(line, "PLATFORM_NOT_FOUND_KHR") && strings.Contains(line, "clGetPlatformIDs"):
			return []*listing{{announced: new(0)}}
		case strings.Contains(line, "clinfo: error while loading shared libraries: libOpenCL.so"):
			return []*listing{{announced: new(0), noLoader: strings.TrimSpace(line)}}
		}
	}
	if slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "clinfo") }) && readMessages(lines).crash != "" {
		return []*listing{{}}
	}
	return nil
}
