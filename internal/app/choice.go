package app

import (
	"cmp"
	"strings"

	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// choiceWords are the choices that are no device, each with its stored form.
var choiceWords = map[string]string{resolver.ChoiceAuto: "", resolver.ChoiceNone: resolver.ChoiceNone, "off": resolver.ChoiceNone}

// ChoiceWord returns the stored form of auto, none or off, and whether the text is one of those.
func ChoiceWord(text string) (stored string, isWord bool) {
	stored, isWord = choiceWords[strings.ToLower(strings.TrimSpace(text))]
	return stored, isWord
}

// IsOff reports whether a launch shows no device at all.
func (t *Target) IsOff() bool {
	word, _ := ChoiceWord(cmp.Or(t.Flags.Device, t.Stored.Device))
	return word == resolver.ChoiceNone
}

// HasChoice reports whether the user has chosen a device, or none.
func (t *Target) HasChoice() bool {
	word, isWord := ChoiceWord(cmp.Or(t.Flags.Device, t.Stored.Device, resolver.ChoiceAuto))
	return !isWord || word != ""
}

// ChoiceOn returns the choice that a launch follows: "" for automatic, "none", or the id of a device, which may have
// gone. only is whether it hides every other. --device comes before the stored choice, and must fit one device.
func (t *Target) ChoiceOn(m *platforms.Machine) (choice string, only bool, err error) {
	if t.Flags.Device == "" {
		return t.Stored.On(m), t.Stored.Only, nil
	}
	if word, isWord := ChoiceWord(t.Flags.Device); isWord {
		return word, false, nil
	}
	d, err := selection.Find(m, t.Flags.Device)
	if err != nil {
		return "", false, err
	}
	return d.ID, true, nil
}
