package hostlist

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCompress(t *testing.T) {
	for names, want := range map[string]string{
		"":                        "",
		"n1":                      "n1",
		"n3 n1 n2 n2 n7":          "n[1-3,7]",
		"n9 n10 n11":              "n[9-11]",
		"n08 n09 n10 n099 n100":   "n[08-10,099-100]",
		"n1 n01 n02 n2":           "n[1-2,01-02]",
		"n n1 n2 login gpu1-ib 7": "7,gpu1-ib,login,n,n[1-2]",
		"r1n1 r1n2 r2n1":          "r1n[1-2],r2n1",
	} {
		if got := Compress(strings.Fields(names)); got != want {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
}

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"n[08-10,3],login": "n08 n09 n10 n3 login",
		"r[1-2]n[1-2]-ib":  "r1n1-ib r1n2-ib r2n1-ib r2n2-ib",
		"a[1-2]\r\n b1,,":  "a1 a2 b1",
	} {
		if got, err := Expand(list); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, %v", list, got, err)
		}
	}
	for _, list := range []string{"n[1-", "n[1,2", "n1]", "n[]", "n[3-1]", "n[a]", "n[[1]]", "n[1-999999]", "a[1-999]b[1-999]", "../n", "-n", "n;id", "\xff"} {
		if got, err := Expand(list); err == nil {
			t.Errorf("%q gave %d names", list, len(got))
		}
	}
}

func TestExpandUndoesCompress(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var names []string
		for range 300 {
			names = append(names, []string{"n", "r1n", "gpu-"}[random.IntN(3)]+padded(random.IntN(120), random.IntN(4)))
		}
		slices.SortFunc(names, Compare)
		got, err := Expand(Compress(names))
		if slices.SortFunc(got, Compare); err != nil || !slices.Equal(got, slices.Compact(names)) {
			t.Fatalf("%v came back as %v, %v", names, got, err)
		}
	}
}
