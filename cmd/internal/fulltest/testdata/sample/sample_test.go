// Package sample has a test for each way to end.
package sample

import (
	"os"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

func TestPasses(t *testing.T)    { t.Log("noise") }
func TestLacks(t *testing.T)     { rig.Tool(t, "no-such-tool") }
func TestLacksToo(t *testing.T)  { rig.Run(t, "no-such-tool") }
func TestPlainSkip(t *testing.T) { t.Skip() }
func TestLong(t *testing.T)      { rig.Long(t, "time") }
func TestFails(t *testing.T)     { t.Error("wrong answer") }

func TestExits(t *testing.T) {
	t.Log("last words")
	os.Exit(3)
}
