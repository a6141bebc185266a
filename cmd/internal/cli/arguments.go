package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

func someArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("an argument is missing: %s", cmd.Use)
	}
	return nil
}

func atMost(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > count {
			return fmt.Errorf("%s has no use for the argument %s", cmd.Name(), args[count])
		}
		return nil
	}
}

func isURL(arg string) bool { return strings.Contains(arg, "://") }

// noURL refuses a URL where a name or a path belongs. A message about that name would show the URL's password.
func noURL(cmd *cobra.Command, args []string) error {
	if slices.ContainsFunc(args, isURL) {
		return fmt.Errorf("%s takes no URL: %s", cmd.Name(), cmd.Use)
	}
	return nil
}

// localFlags are those whose value is a path on this machine.
var localFlags = []string{
	"prefix", "app", "loader", "sysroot", "machine", "ca-file", "report", "node-report", "bug-report", "output", "sign", "new-key",
}

// checkPaths refuses values that would be taken for a path, or for the default, and cannot be meant so.
func checkPaths(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch name, value := flag.Name, flag.Value.String(); {
		case value == "" && (name == "prefix" || name == "lock"):
			err = usagef("--%s is empty, as it would be after a variable that is not set", name)
		case !slices.Contains(localFlags, name):
		case isURL(value):
			err = usagef("--%s takes a path on this machine, not a URL", name)
		case value == "-" && (name != "output" || cmd.Name() != "init"):
			err = usagef("--%s takes a path, and cannot use standard input or output", name)
		}
	})
	return err
}

// commandLineError explains a command line that was not understood. cobra's messages quote what was typed.
func commandLineError(cmd *cobra.Command, args []string, err error) error {
	message := err.Error()
	for _, arg := range args {
		if isURL(arg) {
			message = strings.ReplaceAll(message, arg, redact.URL(arg))
		}
	}
	message = strings.Replace(strings.Join(strings.Fields(message), " "), " Did you mean this?", "; did you mean:", 1)
	return usagef("%s", message).WithFix("see the help", manifest.Command{Text: cmd.CommandPath() + " --help"})
}
