package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
)

// maxNotebookSize allows for the images that a notebook keeps among its outputs.
const maxNotebookSize = 256 << 20

func isNotebook(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// cellText is a cell's source, which is one string or a list of lines.
type cellText string

func (c *cellText) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) == nil {
		*c = cellText(strings.Join(lines, ""))
		return nil
	}
	return json.Unmarshal(data, (*string)(c))
}

// isForeign reports whether a magic gives the cell to a file or to another language.
func (c cellText) isForeign() bool {
	magic, isMagic := strings.CutPrefix(strings.TrimSpace(string(c)), "%%")
	return isMagic && slices.Contains(strings.Fields("writefile file bash sh script cmd markdown html"), magic[:strings.IndexAny(magic+" ", " \t\r\n")])
}

// readNotebook returns a Jupyter notebook as a Python script. Its environment is that of its kernel or, where that is
// the usual one or is not registered, the one given.
func readNotebook(vars environ.Env, path string, usual *Environment) (*Program, error) {
	var notebook struct {
		Format int `json:"nbformat"`
		Cells  []struct {
			Type   string   `json:"cell_type"`
			Source cellText `json:"source"`
		} `json:"cells"`
		Metadata struct {
			Kernel struct{ Name, Language string } `json:"kernelspec"`
		} `json:"metadata"`
	}
	data, err := textfile.ReadStart(path, maxNotebookSize+1)
	if len(data) > maxNotebookSize {
		return nil, manifest.Errorf(manifest.CodeUsage, "the notebook %s is larger than %s", path, manifest.Size(maxNotebookSize)).WithFix("check a copy with its outputs cleared")
	}
	if err == nil {
		err = json.Unmarshal(textfile.DecodeLossy(data), &notebook)
	}
	if err == nil && 0 < notebook.Format && notebook.Format < 4 {
		return nil, manifest.Errorf(manifest.CodeUsage, "the notebook %s has the old format %d", path, notebook.Format).WithFix("open it in Jupyter, and save it")
	}
	if err != nil || notebook.Cells == nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s cannot be read as a Jupyter notebook: %w", path, cmp.Or(err, errors.New("it has no cells")))
	}
	kernel := notebook.Metadata.Kernel
	if !strings.HasPrefix(strings.ToLower(cmp.Or(kernel.Language, "python")), "python") {
		return nil, manifest.Errorf(manifest.CodeNeedUnknown, "%s is a notebook in %s, and only Python's imports are read", path, kernel.Language).
			WithFix("watch it run", manifest.Own("trace", "--", "jupyter execute NOTEBOOK"))
	}
	path, _ = filepath.Abs(path)
	p := &Program{Path: path, Env: usual, vars: vars, isScript: true, IsPython: true, code: []byte{}}
	for _, cell := range notebook.Cells {
		if cell.Type == "code" && !cell.Source.isForeign() {
			p.code = append(append(p.code, cell.Source...), '\n')
		}
	}
	if python := kernelPython(vars, kernel.Name); python != "" {
		p.Env = At(vars, python)
	} else if usual == nil {
		p.Env = cmp.Or(pythons(vars)...)
	}
	return p, nil
}

// kernelPython returns the interpreter of a kernel that the user has registered under a name of its own, or "".
func kernelPython(vars environ.Env, name string) string {
	if name == "python3" || name != filepath.Base(name) {
		return "" // Each environment has a python3 of its own, which comes first.
	}
	home, _ := os.UserHomeDir()
	data := map[string]string{"windows": filepath.Join(vars.Get("APPDATA"), "jupyter"), "darwin": filepath.Join(home, "Library", "Jupyter")}[runtime.GOOS]
	data = cmp.Or(vars.Get("JUPYTER_DATA_DIR"), data, filepath.Join(cmp.Or(vars.Get("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter"))
	for _, folder := range append(filepath.SplitList(vars.Get("JUPYTER_PATH")), data, "/usr/local/share/jupyter", "/usr/share/jupyter") {
		var kernel struct{ Argv []string }
		if json.Unmarshal(readFile(filepath.Join(folder, "kernels", name, "kernel.json")), &kernel) == nil && len(kernel.Argv) > 0 &&
			isPython(kernel.Argv[0]) && filepath.IsAbs(kernel.Argv[0]) && locate.IsFile(kernel.Argv[0]) {
			return kernel.Argv[0]
		}
	}
	return ""
}
