package child

import (
	"io"
	"testing"
)

func TestOutputIsBounded(t *testing.T) {
	const text = "0123456789abcdefghij"
	for want, limits := range map[string]struct {
		head, tail int
		until      string
	}{
		text:      {head: 10, tail: 10},
		"012ghij": {head: 3, tail: 4},
		"hij":     {tail: 3},
		"56789":   {tail: 5, until: "a"},
		"012345":  {tail: 8, until: "678"},
	} {
		for _, size := range []int{1, 4, len(text)} {
			output := &Output{Head: limits.head, Tail: limits.tail, Until: limits.until}
			for at := 0; at < len(text); at += size {
				_, _ = io.WriteString(output, text[at:at+size])
			}
			if got := output.String(); got != want {
				t.Errorf("%+v in writes of %d: got %q, want %q", limits, size, got, want)
			}
		}
	}
}
