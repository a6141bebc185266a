package manifest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/wordlist"
)

// String describes the needs, as in "a GPU with OpenCL 1.2 or later and double precision".
func (n *Needs) String() string {
	if n == nil || n.None {
		return "no OpenCL"
	}
	with := n.phrases()
	device := "a device"
	if nouns := typeNouns(n.Device); len(nouns) > 0 {
		device = wordlist.Join(nouns, "or")
	} else if len(with) == 0 {
		return "a working OpenCL device"
	}
	if len(with) == 0 {
		return device + " with working OpenCL"
	}
	return device + " with " + wordlist.Join(with, "and")
}

// phrases returns the needs as they follow "a device with".
func (n *Needs) phrases() (phrases []string) {
	for _, key := range needKeys {
		if key.words != nil {
			phrases = append(phrases, key.words(n)...)
		}
	}
	return phrases
}

// featureWords names the commonest feature as people do.
func featureWords(n *Needs) []string {
	words := slices.Clone(n.Features)
	if i := slices.Index(words, "__opencl_c_images"); i >= 0 {
		words[i] = "image support"
	}
	return words
}

func alternativeWords(n *Needs) []string {
	var alternatives []string
	for _, block := range n.Any {
		phrases := block.phrases()
		if len(block.Device) > 0 {
			phrases = slices.Insert(phrases, 0, "the type of "+wordlist.Join(typeNouns(block.Device), "or"))
		}
		if len(block.Deny) > 0 {
			phrases = append(phrases, "a driver that is not ruled out")
		}
		if phrases == nil {
			return nil // This one holds for any device.
		}
		alternatives = append(alternatives, strings.Join(phrases, " plus "))
	}
	if len(alternatives) < 2 {
		return alternatives
	}
	return []string{"either " + wordlist.Join(alternatives, "or")}
}

// Noun returns the type with its article, such as "a GPU".
func (t DeviceType) Noun() string {
	switch t {
	case GPU, CPU:
		return "a " + strings.ToUpper(string(t))
	case Accelerator:
		return "an accelerator"
	}
	return "a " + string(t) + " device"
}

func typeNouns(types []DeviceType) (nouns []string) {
	for _, t := range types {
		nouns = append(nouns, t.Noun())
	}
	return nouns
}

// Words returns the range for use in a sentence: ">=1.2" becomes "1.2 or later".
func (r Range) Words() string {
	floor, ok := strings.CutPrefix(r.String(), ">=")
	if floor = strings.TrimSpace(floor); ok && strings.Trim(floor, "0123456789.") == "" {
		return floor + " or later"
	}
	return r.String()
}

// quote quotes a user's text for a message, and cuts it short if it is long.
func quote(text string) string {
	const limit = 100
	if len(text) > limit {
		text = redact.URL(text) // Redact first: once the URL is cut, its secrets may not be recognized.
	}
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strconv.Quote(text)
}
