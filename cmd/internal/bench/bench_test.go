package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/clresolve/clresolve/testdata/graphs"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestTargets(t *testing.T) {
	both := target{ratio: 1, memory: 64}
	for _, c := range []struct {
		target
		ratio, peak float64
		want        string
	}{{both, 1, 63.9, "yes"}, {both, 1.01, 1, missed}, {both, 0.5, 64, missed}, {target{ratio: 12}, 2, 900, "yes"}, {target{}, 9, 900, ""},
		{target{time: time.Second}, 1, 1, missed}, {target{time: time.Minute}, 1, 1, "yes"}} {
		if _, got := c.judge(c.ratio, c.peak, time.Second); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAWrongAnswerDoesNotCount(t *testing.T) {
	check := solves(graphs.Shapes[1].Releases(20)) // In lockstep, all must have one version, and 10 is the newest that fits.
	pins := func(version int) string {
		text := "root==1.0.0\n"
		for i := range graphs.Plugins {
			text += fmt.Sprintf("%s==%d.0.0\n", graphs.Name(i), version)
		}
		return text
	}
	if err := check(pins(10)); err != nil {
		t.Error(err)
	}
	for want, output := range map[string]string{
		"does not fit":      pins(11),
		"requires":          strings.Replace(pins(10), "499==10", "499==9", 1),
		"chose 500 plugins": strings.Replace(pins(10), "plugin-007", "", 1),
	} {
		if err := check(output); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestContendersTakeTurnsAndFailuresStopTheRace(t *testing.T) {
	rig.Tool(t, gnuTime)
	b := &bench{ctx: t.Context(), dir: t.TempDir()}
	first := &contender{prepare: "printf p >>log", args: []string{"sh", "-c", "printf a >>log; echo done"}, check: prints("done")}
	second := &contender{args: []string{"sh", "-c", "printf b >>log"}, check: prints("")}
	if err := b.race(2, first, second); err != nil {
		t.Fatal(err)
	}
	if log := rig.Run(t, "cat", b.path("log")); log != "pabpabpab" || len(first.times) != 2 || first.peak == 0 {
		t.Errorf("ran %s, and measured %+v", log, first)
	}
	for _, script := range []string{"echo done; exit 1", "echo nothing"} {
		if b.race(1, &contender{args: []string{"sh", "-c", script}, check: prints("done")}) == nil {
			t.Errorf("%q was timed", script)
		}
	}
}
