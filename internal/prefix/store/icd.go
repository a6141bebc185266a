package store

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/durable"
)

// Each live driver package has an ICD file whose path stays the same through upgrades and rollbacks,
// so that an application's vendors folder can link to it.

func (l layout) icdFile(name string) string { return filepath.Join(l.state(), "driver-"+name+".icd") }

func (l layout) icdFiles() (files []string) {
	entries, _ := os.ReadDir(l.state()) // Most folders are not prefixes.
	for _, entry := range entries {
		if matches, _ := filepath.Match("driver-*.icd", entry.Name()); matches {
			files = append(files, filepath.Join(l.state(), entry.Name()))
		}
	}
	return files
}

// syncICDFiles makes the ICD files name the live driver packages. What fails now is tried again by the next sweep.
func (t *Tx) syncICDFiles(live *Generation) {
	var current []string
	for _, e := range live.Entries {
		if e.Manifest.Provides == nil || e.Folder == "" {
			continue
		}
		file, content := t.paths.icdFile(e.Manifest.Name), filepath.Join(t.paths.folder(e.Folder), e.Manifest.Provides.ICD)+"\n"
		if found, _ := os.ReadFile(file); string(found) != content {
			_ = durable.WriteFile(file, []byte(content), 0o644)
		}
		current = append(current, file)
	}
	for _, file := range t.paths.icdFiles() {
		if !slices.Contains(current, file) {
			_ = durable.Remove(file)
		}
	}
}

// ICDFileOf returns the ICD file that names a driver package's library, or "" if its prefix has none.
func ICDFileOf(library string) string {
	for dir := filepath.Dir(library); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, file := range layout(dir).icdFiles() {
			if found, _ := os.ReadFile(file); string(found) == library+"\n" {
				return file
			}
		}
	}
	return ""
}
