package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/internal/source/catalog"
)

// passwordVariable holds a signing key's password, as nothing ever prompts.
const passwordVariable = "CLRESOLVE_KEY_PASSWORD"

func (in *invocation) indexCommand() *cobra.Command {
	var output, signKey, newKey string
	var keep, drop, replace, reuse bool
	cmd := &cobra.Command{
		Use:   "index DIR",
		Short: "Build an index.json from a folder of manifests, for any static server",
		Long: `Build an index.json from a folder of manifests. It keeps the releases and yanks of the index that it replaces, and
refuses other files under a published version, or only old files under a new one. It checks local artifacts against their
digests, and never signs a stale one. A signing key's password, if it has one, comes from ` + passwordVariable + ".",
		Example: `  clresolve index plugins -o plugins/index.json
  clresolve index --new-key signing.key
  clresolve index plugins --sign signing.key`,
		Args: cobra.MatchAll(atMost(1), noURL),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE` (default DIR/"+catalog.IndexName+")")
	cmd.Flags().StringVar(&signKey, "sign", "", "sign it with the minisign secret key in `FILE`")
	cmd.Flags().BoolVar(&drop, "drop", false, "leave out the published releases and yanks that the folder lacks")
	cmd.Flags().BoolVar(&replace, "replace", false, "let a published version have other builds or kernels")
	cmd.Flags().BoolVar(&reuse, "reuse", false, "let a new version have only builds that are published already")
	cmd.Flags().BoolVar(&keep, "keep", true, "carry over the published releases and yanks")
	cmd.MarkFlagsMutuallyExclusive("keep", "drop")
	cmd.Flags().StringVar(&newKey, "new-key", "", "write a new secret key to `FILE`, and its public key beside it")
	return in.command(cmd, func(_ context.Context, args []string) (err error) {
		if (len(args) == 0) == (newKey == "") {
			return usagef("index takes either a folder of manifests or --new-key")
		}
		if newKey != "" {
			if in.report.PublicKey, err = catalog.GenerateKey(newKey, os.Getenv(passwordVariable)); err == nil {
				in.wrote(newKey)
				in.out.Marked(text.Good, "Wrote %s; keep it secret. Users pass: --trust %s", newKey, in.report.PublicKey)
			}
			return err
		}
		index, warnings, err := catalog.BuildIndex(catalog.BuildOptions{Dir: args[0], Out: output, Drop: drop || !keep, Replace: replace, Reuse: reuse, Signer: signer(signKey)})
		if err != nil {
			return err
		}
		output = fileAt(cmp.Or(output, args[0]), catalog.IndexName)
		in.wrote(output)
		verb := "Wrote"
		if signKey != "" {
			verb = "Wrote and signed"
		}
		in.out.Marked(text.Good, "%s %s: %s of %s.", verb, output, text.Count(len(in.listReleases(index)), "release"), text.Count(len(index.Names()), "plugin"))
		in.report.Add(warnings...)
		in.out.Findings(warnings)
		return nil
	})
}

func (in *invocation) mirrorCommand() *cobra.Command {
	var lockFile, output, signKey string
	cmd := &cobra.Command{
		Use:   "mirror --lock FILE -o DIR|FILE.zip",
		Short: "Copy everything that a lock names into a folder or a file that needs no network",
		Long:  "Copy every build of every version in a lock into a folder, or into one zip file. It can be moved, and serves as an index.\nFiles come from an --index that has the same digests, if there is one.",
		Example: `  clresolve mirror --lock clresolve.lock -o mirror
  clresolve install --lock mirror/clresolve.lock --offline
  clresolve mirror --lock clresolve.lock -o mirror.zip
  clresolve install --lock mirror.zip --offline`,
		Args: atMost(0),
	}
	cmd.Flags().StringVar(&lockFile, "lock", "", "the lock `FILE`, from resolve -o")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `DIR` to fill, or a file whose name ends in .zip")
	cmd.Flags().StringVar(&signKey, "sign", "", "sign its index and its lock with the minisign secret key in `FILE`")
	return in.command(cmd, func(ctx context.Context, _ []string) error {
		if lockFile == "" || output == "" {
			return usagef("mirror needs both --lock FILE and -o DIR")
		}
		client, err := in.client()
		if err != nil {
			return err
		}
		defer client.Close()
		lock, err := catalog.ReadLock(ctx, client, in.flags.options.Trust, lockFile)
		if err != nil {
			return err
		}
		settings := in.flags.options.Settings
		lock, warnings, err := catalog.Refresh(ctx, client, catalog.Sources{Indexes: settings.Indexes, Trust: settings.Trust}, lock)
		if err == nil {
			err = catalog.MirrorSigned(ctx, client, lock, output, signer(signKey))
		}
		if in.progress.stop(); err == nil {
			in.wrote(output)
			in.out.Marked(text.Good, "Mirrored %s into %s.", text.Count(len(in.listReleases(lock.Index)), "release"), output)
			in.report.Add(warnings...)
			in.out.Findings(warnings)
		}
		return err
	}, sourceFlags)
}
