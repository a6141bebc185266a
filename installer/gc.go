package installer

import (
	"context"
	"strconv"
	"time"

	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
)

// staleAfter is how long a download stays cached unused. Other prefixes share the cache.
const staleAfter = 24 * time.Hour

// GC deletes every set but the live one and those of running programs, the packages that only those held,
// and downloads that the live set does not use and nobody has for a day. Result.Freed says how much that was.
func (p *Prefix) GC(ctx context.Context, options Options) (*Result, error) {
	return p.do(ctx, options, func(j *job) error {
		if !j.isUnused() {
			if err := j.collectGenerations(ctx); err != nil {
				return err
			}
		}
		freed, err := j.client.Clean(ctx, digests(j.live), staleAfter)
		j.result.Freed += manifest.Size(freed)
		j.result.Changed = j.result.Changed || j.result.Freed > 0
		if err != nil && ctx.Err() == nil {
			j.addFinding(finding(manifest.SeverityWarning, manifest.CodePrefixUnavailable, "", "the download cache was not cleaned: %v", err))
			return nil
		}
		return err
	})
}

func (j *job) collectGenerations(ctx context.Context) error {
	if err := j.lock(ctx); err != nil {
		return err
	}
	swept, err := j.tx.Collect(j.options.Force)
	j.result.Changed, j.result.Freed, j.result.Removed = swept.Generations > 0, manifest.Size(swept.Bytes), mapped(swept.Removed, j.packageOf)
	if swept.Running > 0 {
		f := finding(manifest.SeverityWarning, manifest.CodePrefixUnavailable, "", "some old packages stay, as a program that was started with them is still running")
		j.addFinding(withFix(f, "close that program, then run `clresolve gc` again"))
	}
	if swept.Unseen > 0 {
		f := finding(manifest.SeverityWarning, manifest.CodePrefixUnavailable, "",
			"some old packages stay, as they may be in use by programs that cannot be seen from here: other users', or those on another computer")
		if len(swept.Suspects) > 0 {
			f.Summary = "some old packages stay, as they may be in use by a shell that ran `clresolve env`, or by a program whose title hides its variables: process " +
				wordlist.Join(mapped(swept.Suspects, strconv.Itoa), "or")
		}
		j.addFinding(withFix(f, "once no program from before the last change is running, delete them", manifest.Own("gc", "--force")))
	}
	for _, dir := range swept.Busy {
		f := finding(manifest.SeverityNote, manifest.CodePrefixUnavailable, "", "some files in %s are in use or protected, and will go later", dir)
		j.addFinding(withFix(f, "close the application, then run `clresolve gc` again"))
	}
	for _, dir := range swept.Kept {
		j.addFinding(finding(manifest.SeverityNote, manifest.CodeFileModified, "", "%s stays, as it holds files that clresolve did not write", dir))
	}
	return err
}

func digests(g *store.Generation) []string {
	var all []string
	for _, e := range g.Entries {
		if a := e.Build(); a != nil {
			all = append(all, a.SHA256)
			all = append(all, mapped(a.Conda, func(c manifest.CondaPackage) string { return c.SHA256 })...)
		}
	}
	return all
}
