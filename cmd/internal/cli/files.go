package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/internal/output"
)

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// fileAt returns the path itself or, if it names a folder, the file in it that has the usual name.
func fileAt(path, usualName string) string {
	if isFolder(path) || path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return filepath.Join(path, usualName)
	}
	return path
}

// checkReports refuses, before any work is done, a --report or a --bug-report that could not be written.
func checkReports(cmd *cobra.Command) error {
	named := map[string]string{}
	for _, flag := range []struct {
		name string
		kind *output.Kind
	}{{"output", nil}, {"new-key", nil}, {"report", &output.Report}, {"bug-report", &output.BugReport}} {
		path, _ := cmd.Flags().GetString(flag.name) // Not every command has each flag.
		if path == "" {
			continue
		}
		absolute, _ := filepath.Abs(path)
		if info, err := os.Stat(path); named[absolute] != "" && (err != nil || info.Mode().IsRegular()) {
			return usagef("--%s and --%s both name %s", named[absolute], flag.name, path)
		}
		named[absolute] = flag.name
		if flag.kind == nil {
			continue // The command checks it, as it may name a folder.
		}
		if err := flag.kind.Check(path); err != nil {
			return err
		}
	}
	return nil
}

// wrote notes the command's output file in the report, and returns its absolute path.
func (in *invocation) wrote(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	in.report.Output = path
	return path
}
