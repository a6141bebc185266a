//go:build unix

package installer

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// memoryWorld is a world on a file system where flushing is free, if there is one: a kill loses no cached write.
func memoryWorld(t *testing.T) *world {
	root, err := os.MkdirTemp("/dev/shm", "clresolve-test-")
	if err != nil {
		return newWorld(t)
	}
	return worldIn(t, root)
}

// drill is one call that gets killed, over and over, on fresh copies of one prefix and its application.
type drill struct {
	*world
	victim   call
	saved    string
	old, new string
	// finished is the snapshot after a run that nobody disturbed.
	finished string
}

func newDrill(t *testing.T, victim string, before ...string) *drill {
	rig.Long(t, "processes to kill")
	d := &drill{world: memoryWorld(t)}
	for _, version := range []string{"1.0.0", "2.0.0"} {
		many := files{}
		for i := range 10 {
			many[fmt.Sprintf("share/%d/%d", i%5, i)] = strings.Repeat(version, 200)
		}
		d.publishFiles("core "+version, many)
		d.publish("alpha "+version, "requires: {core: '"+version+"'}")
	}
	d.standInApp(filepath.Join(filepath.Dir(d.Prefix), "app"))
	for _, line := range before {
		if line == "harm" {
			noError(t, os.RemoveAll(filepath.Join(d.pkg("core").Path, "share", "0")))
		} else {
			d.must(strings.Fields(line)[0], strings.Fields(line)[1:]...)
		}
	}
	d.victim, d.saved = d.calling(strings.Fields(victim)[0], strings.Fields(victim)[1:]...), filepath.Join(d.root, "saved")
	noError(t, os.CopyFS(d.saved, os.DirFS(filepath.Dir(d.Prefix))))
	d.old = names(d.state().Packages)
	d.restore()
	d.must(d.victim.Verb, d.victim.Args...)
	d.new, d.finished = names(d.state().Packages), snapshot(t, filepath.Dir(d.Prefix))
	return d
}

func (d *drill) restore() {
	noError(d.T, os.RemoveAll(filepath.Dir(d.Prefix)))
	noError(d.T, os.RemoveAll(d.Cache))
	noError(d.T, os.CopyFS(filepath.Dir(d.Prefix), os.DirFS(d.saved)))
}

// recover checks that the prefix is whole, and that the next run ends just as an undisturbed one does.
func (d *drill) recover(when string) (switched bool) {
	got := names(d.state().Packages)
	if got != d.old && got != d.new {
		d.Fatalf("killed %s, the prefix has %q", when, got)
	}
	if _, err := d.try("verify"); err != nil && d.victim.Verb != "repair" {
		d.Fatalf("killed %s: %v", when, err)
	}
	if switched = got != d.old; switched || d.victim.Verb == "repair" {
		d.must("install")
	}
	if !switched {
		d.must(d.victim.Verb, d.victim.Args...)
	}
	if after := snapshot(d.T, filepath.Dir(d.Prefix)); after != d.finished {
		d.Fatalf("killed %s, the next run left\n%s--- want\n%s", when, after, d.finished)
	}
	return switched
}

func TestKilledAtEveryStep(t *testing.T) {
	for _, calls := range [][]string{
		{"install alpha"},
		{"install alpha@2", "install alpha@1"},
		{"remove alpha", "install alpha"},
		{"rollback", "install alpha", "remove alpha"},
		{"gc", "install alpha@1", "install alpha@2"},
		{"repair", "install alpha", "harm"},
	} {
		t.Run(calls[0], func(t *testing.T) {
			d := newDrill(t, calls[0], calls[1:]...)
			for d.victim.DieAt = 1; ; d.victim.DieAt++ {
				d.restore()
				cmd := d.victim.command()
				step, err := cmd.CombinedOutput()
				if err == nil && d.victim.DieAt > 3 {
					return
				}
				if cmd.ProcessState.Exited() {
					t.Fatalf("step %d: %v: %s", d.victim.DieAt, err, step)
				}
				d.recover("at " + string(step))
			}
		})
	}
}

var kills = flag.Int("kills", 200, "how many times TestKilledAtRandomMoments kills, in all")

func TestKilledAtRandomMoments(t *testing.T) {
	victims := [][]string{
		{"install alpha@2", "install alpha@1"},
		{"upgrade", "install alpha@1", "install alpha"},
		{"remove alpha", "install alpha"},
		{"gc", "install alpha@1", "install alpha@2"},
	}
	for i, calls := range victims {
		t.Run(calls[0], func(t *testing.T) {
			newDrill(t, calls[0], calls[1:]...).killAtRandom(*kills/len(victims), rand.New(rand.NewPCG(5, uint64(i))))
		})
	}
}

// killAtRandom counts only the kills that land while the victim has the prefix's lock.
func (d *drill) killAtRandom(times int, random *rand.Rand) {
	// The span grows when the kill comes too early and shrinks when too late, so it fits any computer.
	span, switches := 2*time.Millisecond, 0
	d.victim.Announce = true
	for landed := 0; landed < times; {
		d.restore()
		cmd := d.victim.command()
		announcement, err := cmd.StdoutPipe()
		noError(d.T, err)
		noError(d.T, cmd.Start())
		_, _ = announcement.Read(make([]byte, 1))
		delay := time.Duration(random.Float64() * float64(span))
		time.Sleep(delay)
		_ = cmd.Process.Kill()
		if err := cmd.Wait(); cmd.ProcessState.Exited() {
			noError(d.T, err)
		}
		inTime := d.open().store.NeedsCleanup()
		if switched := d.recover("after " + delay.String()); !inTime {
			span -= span / 5
			continue
		} else if switched {
			switches++
		}
		landed, span = landed+1, span+span/20
	}
	d.Logf("%d kills, of which %d came after the switch", times, switches)
}

func TestEightRacingInstalls(t *testing.T) {
	w := memoryWorld(t)
	w.publish("core 1.0.0")
	w.publishFiles("unsafe 1.0.0", files{"../outside": "x"})
	want := []string{"core 1.0.0"}
	for i := range 8 {
		want = append(want, fmt.Sprintf("racer%d 1.0.0", i))
		w.publish(want[i+1], "requires: {core: '*'}")
	}
	var racers sync.WaitGroup
	for i := range 8 {
		racers.Go(func() {
			if output, err := w.calling("install", fmt.Sprint("racer", i)).command().CombinedOutput(); err != nil {
				t.Errorf("racer %d: %v: %s", i, err, output)
			}
		})
		// Those that fail try to take the new prefix away again, and a reader sees whole sets throughout.
		racers.Go(func() {
			if _, err := w.try("install", "unsafe"); codeOf(err) != manifest.CodeArchiveUnsafe {
				t.Errorf("got %v", err)
			}
			for _, verb := range []string{"gc", "verify"} {
				if _, err := w.try(verb); err != nil {
					t.Errorf("%s: %v", verb, err)
				}
			}
		})
	}
	racers.Wait()
	w.has(strings.Join(want, ", "))
	w.must("verify")
}

func TestWaitingHasALimit(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	var second error
	_, err := w.calling("install", "alpha").run(func(step string) {
		if step == "unpacked" {
			_, second = w.open().Use(t.Context(), "none", Options{LockWait: time.Millisecond, Fetch: fetch.Options{CacheDir: w.Cache}})
		}
	})
	if err != nil || codeOf(second) != manifest.CodePrefixUnavailable {
		t.Errorf("the first got %v, the second %v", err, second)
	}
}

func TestFullDisk(t *testing.T) {
	rig.Long(t, "a tmpfs to mount")
	w := newWorld(t)
	disk := filepath.Dir(w.Prefix)
	noError(t, os.MkdirAll(disk, 0o755))
	if exec.Command("mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk).Run() != nil {
		rig.Skip(t, "leave to mount a tmpfs")
	}
	defer rig.Run(t, "umount", disk)
	w.publish("alpha 1.0.0")
	w.publish("alpha 2.0.0")
	w.must("install", "alpha@1")
	// One more page is free each time, so every write of the install gets its turn to fail.
	const page = 4096
	filler := filepath.Join(disk, "filler")
	_ = os.WriteFile(filler, make([]byte, 256<<10), 0o644)
	for failures := 0; ; failures++ {
		before := snapshot(t, w.Prefix)
		_, err := w.try("install", "alpha@2")
		if err == nil && failures > 3 {
			break
		}
		if codeOf(err) != manifest.CodePrefixUnavailable {
			t.Fatalf("with %d pages free: %v", failures, err)
		}
		w.unchanged(before, w.Prefix)
		noError(t, os.Truncate(filler, int64(len(read(t, filler))-page)))
	}
	w.has("alpha 2.0.0")
	w.must("verify")
}

func TestFileSizeLimit(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.publishFiles("big 1.0.0", files{"data": strings.Repeat("0", 1<<20)})
	w.must("install", "alpha")
	before, child := snapshot(t, w.Prefix), w.calling("install", "big").command()
	limited := exec.Command("/bin/sh", "-c", `ulimit -f 64 && exec "$0"`, child.Path)
	limited.Env = child.Env
	if output, _ := limited.CombinedOutput(); !strings.HasPrefix(string(output), "prefix-unavailable") {
		t.Errorf("got %s", output)
	}
	w.unchanged(before, w.Prefix)
}
