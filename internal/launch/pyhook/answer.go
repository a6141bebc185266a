package pyhook

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/platforms/probe"
)

// An answer is a list of rows, each of three fields that end in NUL: a kind, a subject and a value. It is no JSON,
// because the hook may import nothing that a user's file could shadow. answer.py reads it.

// Kind is the first field of a row.
type Kind string

// What the hook is to do.
const (
	// Set gives a variable a value or, with none, removes it.
	Set Kind = "set"
	// Preload is a library that a driver needs first. Its value is the warning for when another copy is loaded already.
	Preload Kind = "preload"
	// Load is a loader to load at once, and Folder holds libraries to load when a plugin is imported.
	Load   Kind = "load"
	Folder Kind = "folder"
	// Warn has a text for any import or, with the value ForPlugin, only for a plugin's.
	Warn Kind = "warn"
	// Wait comes ahead of an answer that is slow, and has a line to print at once.
	Wait Kind = "wait"
	// Live gives a prefix's folder and the number of its generation. Only `env` reads it.
	Live Kind = "live"
	// Flag is one of the flags below.
	Flag Kind = "flag"
)

// The flags, and the value of a warning.
const (
	// HasDevice says that some device works, and Chosen that no other may be taken.
	HasDevice = "device"
	Chosen    = "chosen"
	ForPlugin = "plugin"
)

// The facts, which the hook looks up again and compares.
const (
	variablesFact Kind = "variables"
	untilFact     Kind = "until"
	fileFact      Kind = "file"
	textFact      Kind = "text"
	accessFact    Kind = "access"
	keyFact       Kind = "key"
)

const (
	// ending is the last row of an answer, and carries the format's version.
	ending = "end\x001\x00\x00"
	// maxAnswers is how many a file holds, as one user's jobs may have several sets of variables.
	maxAnswers = 8
	// answerLife is how long an answer holds at most. Only Linux shows a restart in a file.
	answerLife, briefLife = 24 * time.Hour, 10 * time.Minute
	// clockStep is how much a file's time may lag behind the clock.
	clockStep = 20 * time.Millisecond
)

// Answer is what the hook is to do when a module is imported.
type Answer struct{ rows []byte }

// Row returns one row's bytes.
func Row(kind Kind, subject, value string) (row []byte) {
	for _, field := range []string{string(kind), subject, value} {
		row = append(append(row, strings.ReplaceAll(field, "\x00", "")...), 0)
	}
	return row
}

// Add appends a row.
func (a *Answer) Add(kind Kind, subject, value string) {
	a.rows = append(a.rows, Row(kind, subject, value)...)
}

// Bytes returns the whole answer.
func (a *Answer) Bytes() []byte { return append(slices.Clip(a.rows), ending...) }

// Basis is all that an answer depends on.
type Basis struct {
	probe.Dependencies
	Env environ.Env
	// Written are files that the program may just have written itself.
	Written []string
	// Read is when the program began to read, and Life how long the answer may be trusted.
	Read time.Time
	Life time.Duration
}

// Store puts the answer and its facts first in a file of answers. It is best effort: without it the hook asks again.
func (a *Answer) Store(file string, on Basis) {
	var facts Answer
	starts := slices.Compact(slices.Sorted(slices.Values(strings.Fields(strings.ToUpper(strings.Join(on.Variables, " "))))))
	facts.Add(variablesFact, strings.Join(starts, " "), variablesDigest(on.Env, starts))
	identity, life := slices.Clone(facts.rows), min(on.Life, briefLife)
	const bootID = "/proc/sys/kernel/random/boot_id"
	if id, err := os.ReadFile(bootID); err == nil && runtime.GOOS == "linux" {
		facts.Add(textFact, bootID, string(id))
		life = min(on.Life, answerLife)
	}
	facts.Add(untilFact, strconv.FormatInt(on.Read.Add(life).Unix(), 10), "")
	for _, node := range on.Nodes {
		facts.Add(accessFact, node, strconv.FormatBool(probe.MayOpen(node)))
	}
	addKeyFacts(&facts)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(on.Files, on.Entries, on.Written)))) {
		stamp, changed := stampOf(path)
		// The answer may rest on what such a file held before.
		if changed.After(on.Read.Add(-clockStep)) && changed.Before(time.Now().Add(time.Minute)) && !slices.Contains(on.Written, path) {
			return
		} else if path != "" {
			facts.Add(fileFact, path, stamp)
		}
	}

	answers := [][]byte{slices.Concat(facts.rows, a.Bytes())}
	stored, _ := durable.ReadFile(file)
	for earlier := range bytes.SplitAfterSeq(stored, []byte(ending)) {
		// One for other devices may have the same variables.
		if bytes.HasSuffix(earlier, []byte(ending)) && len(answers) < maxAnswers && (len(on.Nodes) > 0 || !bytes.HasPrefix(earlier, identity)) {
			answers = append(answers, earlier)
		}
	}
	if os.MkdirAll(filepath.Dir(file), 0o700) == nil && durable.WriteFile(file, bytes.Join(answers, nil), 0o600) == nil && stored == nil {
		prune(filepath.Dir(file))
	}
}

// prune removes the files of answers that have all expired.
func prune(dir string) {
	files, _ := filepath.Glob(filepath.Join(dir, "answers-*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) > answerLife {
			_ = os.Remove(file)
		}
	}
}

func stampOf(path string) (stamp string, changed time.Time) {
	info, err := os.Stat(path)
	if err != nil {
		return "", changed
	}
	size, mode := info.Size(), info.Mode().Perm()
	if info.IsDir() {
		size = 0
	}
	if runtime.GOOS == "windows" {
		mode = 0 // Go and Python each make up their own.
	}
	return fmt.Sprintf("%d %d %d", info.ModTime().UnixNano(), size, mode), info.ModTime()
}

// variablesDigest covers the variables whose names begin in certain ways.
func variablesDigest(env environ.Env, starts []string) string {
	var chosen []string
	for _, variable := range env.List() {
		name, value, _ := strings.Cut(variable, "=")
		if name = strings.ToUpper(name); slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) }) {
			chosen = append(chosen, name+"="+value)
		}
	}
	return digest(chosen...)
}

// PersonalFolder returns where, inside a user's default prefix, that user's choice for another prefix is kept.
func PersonalFolder(prefix string) string {
	if real, err := filepath.EvalSymlinks(prefix); err == nil {
		prefix = real
	}
	return filepath.Join("choices", digest(prefix))
}

// digest is short, as a text may be a secret. It is a remainder because Python has no hash that needs no import.
func digest(texts ...string) string {
	slices.Sort(texts)
	const prime = 4294967291
	var remainder uint64
	for _, b := range []byte(strings.Join(texts, "\x00")) {
		remainder = (remainder<<8 | uint64(b)) % prime
	}
	return strconv.FormatUint(remainder, 10)
}
