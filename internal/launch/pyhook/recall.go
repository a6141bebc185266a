package pyhook

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Step is a row that is no fact.
type Step struct {
	Kind           Kind
	Subject, Value string
}

// Recall returns the steps of the first answer in a file whose facts all hold, or nil. It does for `env` what answer.py
// does for the hook.
func Recall(file string, env environ.Env) []Step {
	stored, _ := durable.ReadFile(file)
	for answer := range bytes.SplitAfterSeq(stored, []byte(ending)) {
		rows, isWhole := bytes.CutSuffix(answer, []byte(ending))
		var steps []Step
		for fields := strings.Split(string(rows), "\x00"); isWhole && len(fields) > 3; fields = fields[3:] {
			row := Step{Kind(fields[0]), fields[1], fields[2]}
			if now, isFact := lookUp(row, env); !isFact {
				steps = append(steps, row)
			} else if now != row.Value {
				isWhole = false
			}
		}
		if isWhole {
			return steps
		}
	}
	return nil
}

// lookUp returns the value that a fact has now.
func lookUp(row Step, env environ.Env) (value string, isFact bool) {
	switch row.Kind {
	case variablesFact:
		return variablesDigest(env, strings.Fields(row.Subject)), true
	case untilFact:
		if until, _ := strconv.ParseInt(row.Subject, 10, 64); time.Now().Unix() > until {
			return "expired", true
		}
		return "", true
	case fileFact:
		stamp, _ := stampOf(row.Subject)
		return stamp, true
	case textFact:
		text, _ := os.ReadFile(row.Subject)
		return string(text), true
	case accessFact:
		return strconv.FormatBool(probe.MayOpen(row.Subject)), true
	case keyFact:
		return keyStamp(row.Subject), true
	}
	return "", false
}
