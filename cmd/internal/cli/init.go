package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/internal/author"
	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
)

const defaultManifest = "clresolve.yaml"

func (in *invocation) initCommand() *cobra.Command {
	var options author.InitOptions
	var update, isRuntime, force bool
	var icd string
	cmd := &cobra.Command{
		Use:   "init [ARTIFACT...]",
		Short: "Write a manifest from real builds",
		Long: `Write a commented manifest from builds (archives, wheels or single files), with their digests, sizes, systems,
loader level, library floors and search paths filled in. With no builds, the manifest only states needs.

--update edits an existing manifest and keeps all that was written by hand. By itself it refreshes the digests.
With new builds or --version it makes the next release's manifest.`,
		Example: `  clresolve init dist/*.tar.gz
  clresolve init --update clresolve.yaml
  clresolve init --update clresolve.yaml dist/*-1.5.0-*.tar.gz
  clresolve init --update --version 1.5.0
  clresolve init --runtime pocl-explicit.txt -o pocl/clresolve.yaml`,
	}
	cmd.Flags().StringVarP(&options.Dest, "output", "o", "", "write to `FILE`, or - for standard output (default "+defaultManifest+")")
	cmd.Flags().StringVar(&options.Name, "name", "", "the plugin's `NAME` (default: from the file names)")
	cmd.Flags().StringVar(&options.Version, "version", "", "its `VERSION` (default: from the file names)")
	cmd.Flags().StringVar(&options.BaseURL, "base-url", "", "the `URL` of the folder that the builds will be uploaded to")
	cmd.Flags().BoolVar(&force, "force", false, "replace a manifest that is there")
	cmd.Flags().BoolVar(&update, "update", false, "refresh an existing manifest, or move it to new builds or a new --version")
	cmd.Flags().BoolVar(&options.Reuse, "reuse", false, "with --update, keep a build that has the bytes or the name of another version")
	cmd.Flags().BoolVar(&isRuntime, "runtime", false, "describe a driver package, from a conda explicit list")
	cmd.Flags().StringVar(&icd, "icd", "", "with --runtime, the driver's library `PATH` in the package, if it is not recognised")
	cmd.MarkFlagsMutuallyExclusive("update", "runtime")
	return in.command(cmd, func(ctx context.Context, args []string) (err error) {
		if isRuntime && len(args) != 1 {
			return usagef("--runtime takes one conda explicit list")
		}
		if icd != "" && !isRuntime {
			return usagef("--icd names the library of a driver package, so it needs --runtime")
		}
		if options.Reuse && !update {
			return usagef("--reuse keeps an earlier version's build, so it needs --update")
		}
		if options.Client, err = in.client(); err != nil {
			return err
		}
		defer options.Client.Close()
		if update {
			return in.update(ctx, args, options)
		}
		toStdout := options.Dest == "-"
		if toStdout && (in.flags.json || in.flags.print != "") {
			return usagef("-o - and --json or --print both want standard output")
		}
		if toStdout || options.Dest == "" {
			options.Dest = defaultManifest
		}
		options.Dest = fileAt(options.Dest, defaultManifest)
		if !toStdout {
			if err := checkNewManifest(options.Dest, force, "add --update to move it to these builds and keep what you wrote; --force starts afresh and loses that"); err != nil {
				return err
			}
		}
		var content []byte
		if options.Artifacts = args; isRuntime {
			content, err = author.InitRuntime(ctx, options.Client, args[0],
				author.RuntimeOptions{Name: options.Name, Version: options.Version, Dest: options.Dest, ICD: icd})
		} else {
			content, err = author.Init(ctx, options)
		}
		in.progress.stop()
		switch {
		case err != nil:
		case toStdout:
			_, err = os.Stdout.Write(content)
		default:
			if err = output.Manifest.Write(options.Dest, content); err == nil {
				in.wrote(options.Dest)
				in.out.Marked(text.Good, "Wrote %s. Read it through: a binary cannot tell what its kernels need of a device.", options.Dest)
			}
		}
		return err
	}, networkFlags)
}

// checkNewManifest refuses a place that holds anything but a manifest and, unless forced, a manifest too.
func checkNewManifest(path string, force bool, fix string) error {
	if err := output.Manifest.Check(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !force {
		return usagef("%s exists already", path).WithFix(fix)
	}
	return nil
}

// update takes the first argument as the manifest, unless its name is that of a build.
func (in *invocation) update(ctx context.Context, args []string, options author.InitOptions) error {
	path := cmp.Or(options.Dest, defaultManifest)
	if len(args) > 0 && (isManifestArgument(args[0]) || readsAsManifest(args[0])) {
		path, args = args[0], args[1:]
	} else if _, err := os.Stat(fileAt(path, defaultManifest)); err != nil {
		path = defaultManifest // Then -o names the new file.
	}
	path = fileAt(path, defaultManifest)
	inPlace := options.Dest == "" || locate.SameFile(fileAt(options.Dest, defaultManifest), path)
	if inPlace {
		options.Dest = path
	}
	switch options.Artifacts = args; {
	case slices.ContainsFunc(args, isManifestArgument):
		return usagef("--update takes one manifest, and then the new builds")
	case options.Name != "":
		return usagef("--update keeps the plugin's name, so it takes no --name")
	case len(args) > 0 || options.Version != "" || options.BaseURL != "" || !inPlace,
		!options.Reuse && author.NamesOtherVersion(ctx, options.Client, path):
		return in.nextRelease(ctx, path, options)
	}
	return in.updateManifest(ctx, options.Client, path)
}

func readsAsManifest(file string) bool {
	_, err := manifest.Read(file)
	return err == nil
}

func isManifestArgument(arg string) bool {
	return isFolder(arg) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(arg)))
}

func (in *invocation) nextRelease(ctx context.Context, path string, options author.InitOptions) error {
	if options.Dest == "-" {
		return usagef("--update writes a file, so it takes no -o -")
	}
	options.Dest = fileAt(options.Dest, defaultManifest)
	kind := output.Edited
	if filepath.Clean(options.Dest) != filepath.Clean(path) {
		if err := checkNewManifest(options.Dest, false, "choose another name with -o, or remove that file"); err != nil {
			return err
		}
		kind = output.Manifest
	}
	release, err := author.Next(ctx, path, options)
	if in.progress.stop(); err == nil {
		err = kind.Write(options.Dest, release.Text)
	}
	if err != nil {
		return err
	}
	in.wrote(options.Dest)
	in.report.Changed = new(true)
	in.out.Marked(text.Good, "%s now describes version %s.", options.Dest, release.Version)
	for _, change := range release.Changes {
		in.out.Line("  %s", change)
	}
	return nil
}

func (in *invocation) updateManifest(ctx context.Context, client *download.Client, path string) error {
	content, changed, err := author.Update(ctx, client, path)
	in.progress.stop()
	if err != nil {
		return err
	}
	if in.report.Changed = new(len(changed) > 0); len(changed) == 0 {
		in.out.Marked(text.Good, "%s is up to date.", path)
		return nil
	}
	if err := output.Edited.Write(path, content); err != nil {
		return err
	}
	in.wrote(path)
	in.out.Marked(text.Good, "Updated %s in %s.", wordlist.Join(changed, "and"), path)
	return nil
}

func (in *invocation) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print the manifest's JSON Schema, for editors",
		Example: "  clresolve schema > clresolve.schema.json",
		Args:    atMost(0),
	}
	return in.command(cmd, func(context.Context, []string) error {
		in.report.ManifestSchema = manifest.JSONSchema()
		_, err := in.out.Out.Write(in.report.ManifestSchema)
		return err
	})
}
