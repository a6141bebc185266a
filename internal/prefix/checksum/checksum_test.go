package checksum

import (
	"fmt"
	"testing"
)

func TestSumIsThePublishedCheckValuesHoweverItIsWritten(t *testing.T) {
	const text = "123456789"
	for cut := range len(text) {
		var sum Sum
		fmt.Fprint(&sum, text[:cut])
		fmt.Fprint(&sum, text[cut:])
		if got := sum.String(); got != "cbf43926"+"e3069283" {
			t.Errorf("cut at %d: %s", cut, got)
		}
	}
}
