package native

import (
	"path/filepath"
	"reflect"
	"testing"

	"github.com/clresolve/clresolve/internal/environ"
)

func TestARuleSurvivesItsVariables(t *testing.T) {
	for _, want := range []Rule{
		{Exclusive: true},
		{Hidden: []string{"a", "b c"}},
		{Exclusive: true, Device: Device{Driver: "odd,name;here", Ordinal: 3}},
		{Exclusive: true, Device: Device{Driver: "driver", Ordinal: 1, Bus: "c1"}, Hidden: []string{"a"}},
	} {
		got := RuleIn(environ.Env{}.With(want.Variables()))
		if len(got.Hidden) == 0 {
			got.Hidden = nil
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestADeviceIsFoundByItsBusBeforeItsOrdinal(t *testing.T) {
	const one, two = "0000:01:00.0", "0000:02:00.0"
	for _, c := range []struct {
		device    Device
		addresses []string
		want      int
	}{
		{Device{Ordinal: 1}, []string{"", ""}, 1},
		{Device{Ordinal: 1}, []string{""}, -1},
		{Device{Ordinal: 1, Bus: "02"}, []string{two}, 0},
		{Device{Ordinal: 0, Bus: "01"}, []string{two}, -1},
		{Device{Ordinal: 2, Bus: "02"}, []string{one, two, two}, 2},
	} {
		if got := c.device.Among(c.addresses); got != c.want {
			t.Errorf("%+v among %q is %d, want %d", c.device, c.addresses, got, c.want)
		}
	}
}

func TestALaunchDoesNotEndAWatch(t *testing.T) {
	library := filepath.Join("cache", watcherName)
	changes := map[string]string{listVariable: "other"}
	KeepWatching(environ.Env{}, changes)
	if changes[listVariable] != "other" {
		t.Errorf("with no watch it became %q", changes[listVariable])
	}
	watched := Watched(environ.Env{}, library, "records")
	KeepWatching(watched, changes)
	if got, want := listOf(watched.With(changes)), withWatcher([]string{"other"}, library); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
