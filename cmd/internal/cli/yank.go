package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// signer returns the key in a file, with its password from the environment.
func signer(keyFile string) catalog.Signer {
	return catalog.Signer{KeyFile: keyFile, Password: os.Getenv(passwordVariable)}
}

func (in *invocation) yankCommand() *cobra.Command {
	var reason, signKey string
	var undo bool
	cmd := &cobra.Command{
		Use:   "yank NAME@VERSION --index FILE --reason TEXT",
		Short: "Withdraw a published release from an index.json",
		Long: `Mark a release in an index.json as yanked. It is then passed over unless it is pinned, locked or installed,
and those who have it are told the reason. "clresolve index" carries the mark over to later indexes.`,
		Example: `  clresolve yank denoise3d@1.5.0 --index index.json --reason "computes wrongly on AMD"
  clresolve yank denoise3d@1.5.0 --index index.json --undo --sign signing.key`,
		Args: cobra.MatchAll(someArguments, atMost(1), noURL),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "what is wrong with it, as `TEXT` that users will read")
	cmd.Flags().BoolVar(&undo, "undo", false, "offer it again")
	cmd.Flags().StringVar(&signKey, "sign", "", "sign the index with the minisign secret key in `FILE`")
	return in.command(cmd, func(_ context.Context, args []string) error {
		which, err := manifest.ParseRequirement(args[0])
		switch indexes := in.flags.options.Indexes; {
		case err != nil:
			return err
		case which.Range.IsZero():
			return usagef("yank needs a version, as in %s@1.5.0", which.Name)
		case len(indexes) != 1 || isURL(indexes[0]):
			return usagef("yank changes one index.json on this machine; name it with --index")
		case undo == (strings.TrimSpace(reason) != ""):
			return usagef("yank takes either --reason TEXT or --undo")
		}
		file := fileAt(in.flags.options.Indexes[0], catalog.IndexName)
		marked, warnings, err := catalog.Yank(file, which, reason, signer(signKey))
		if err != nil {
			return err
		}
		in.wrote(file)
		state := "is yanked"
		if undo {
			state = "is offered again"
		}
		for _, m := range marked {
			in.report.Plugins = append(in.report.Plugins, report.Planned(resolver.Plugin{Manifest: m, Status: resolver.Ready}))
			in.out.Marked(text.Good, "%s %s in %s.", text.Title(m), state, file)
		}
		in.report.Add(warnings...)
		in.out.Findings(warnings)
		return nil
	}, []string{"index"})
}
