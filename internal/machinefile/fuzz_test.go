package machinefile_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// FuzzMachineFile checks that any input gives a typed error, or a machine that can be diagnosed and saved again.
func FuzzMachineFile(f *testing.F) {
	paths, _ := filepath.Glob("fleet/*.json")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := machinefile.Parse(data)
		if err != nil {
			if _, typed := errors.AsType[*manifest.Error](err); !typed {
				t.Fatalf("untyped error %v", err)
			}
			return
		}
		diagnose.Explain(m, nil)
		saved, err := json.Marshal(m)
		if err == nil {
			_, err = machinefile.Parse(saved)
		}
		if err != nil {
			t.Fatalf("the machine does not survive saving: %v", err)
		}
	})
}
