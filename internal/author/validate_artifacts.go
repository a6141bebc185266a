package author

import (
	"context"
	"fmt"
	"strconv"

	"github.com/clresolve/clresolve/internal/author/inspect"
	"github.com/clresolve/clresolve/internal/prefix/unpack"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// artifactCheck holds one artifact against the files that its URLs name.
type artifactCheck struct {
	client   *download.Client
	m        *manifest.Manifest
	a        *manifest.Artifact
	findings []manifest.Finding
}

func checkArtifact(ctx context.Context, client *download.Client, m *manifest.Manifest, index int) []manifest.Finding {
	c := &artifactCheck{client: client, m: m, a: &m.Artifacts[index]}
	if len(c.a.Conda) > 0 {
		c.checkConda(ctx)
		return c.findings
	}
	c.checkVersion()
	c.checkFile(ctx)
	for i, mirror := range c.a.Mirrors {
		c.checkDigest(ctx, digestOf, mirror, c.a.SHA256, []string{"mirrors", strconv.Itoa(i)}, []string{"mirrors", strconv.Itoa(i)})
	}
	return c.findings
}

// checkFile goes on after a wrong digest, so that one run shows all that a rebuild has changed.
func (c *artifactCheck) checkFile(ctx context.Context) {
	found, ok := c.checkDigest(ctx, digestAndKeep, c.a.URL, c.a.SHA256, []string{"url"}, []string{"sha256"})
	if !ok {
		return
	}
	if c.a.Size != 0 && c.a.Size != found.size {
		c.stale(fmt.Sprintf("says size: %d, but %s has %d bytes", c.a.Size, c.a.FileName(), found.size), "size")
	}
	err := withUnpacked(ctx, found.file, c.a, func(summary *inspect.Summary, _ []unpack.File) {
		c.findings = append(c.findings, inspect.Compare(summary, c.m, c.a)...)
	})
	if err != nil {
		c.failed(err, "url")
	}
}

// checkConda checks digests and platforms alone: conda packages have their final form only once installed.
func (c *artifactCheck) checkConda(ctx context.Context) {
	for i, p := range c.a.Conda {
		urlKey := []string{"conda", strconv.Itoa(i), "url"}
		c.checkDigest(ctx, digestOf, p.URL, p.SHA256, urlKey, []string{"conda", strconv.Itoa(i), "sha256"})
		if goos, arch := condaSystem(p.URL); goos != "" && (c.a.OS != "" && c.a.OS != goos || c.a.Arch != "" && c.a.Arch != arch) {
			c.mismatch(fmt.Sprintf("lists %s, which is for another system, %s/%s", redact.URL(p.URL), goos, arch), urlKey...)
		}
	}
}

type digestFunc func(ctx context.Context, client *download.Client, location, expected string) (fileDigest, error)

// checkDigest reports whether the file could be had at all.
func (c *artifactCheck) checkDigest(ctx context.Context, get digestFunc, ref, digest string, urlKey, digestKey []string) (found fileDigest, ok bool) {
	location, err := c.m.Locate(ref)
	if err == nil {
		found, err = get(ctx, c.client, location, digest)
	}
	if err != nil {
		c.failed(err, urlKey...)
		return found, false
	}
	if found.sha256 != digest {
		c.stale(fmt.Sprintf("says sha256: %s, but %s has the digest %s", digest, redact.URL(ref), found.sha256), digestKey...)
	}
	return found, true
}

func (c *artifactCheck) mismatch(text string, key ...string) *manifest.Finding {
	summary := fmt.Sprintf("Build %s of %s %s.", c.a.ID, c.m.Name, text)
	c.findings = append(c.findings, inspect.Mismatch(c.m, c.a, manifest.SeverityError, summary, key...))
	return &c.findings[len(c.findings)-1]
}

func (c *artifactCheck) stale(text string, key ...string) {
	fix := manifest.Fix{Summary: "if the file is the right one, refresh the manifest", Commands: []manifest.Command{manifest.Own("init", "--update")}, Confidence: manifest.Documented}
	if key[0] == "mirrors" {
		fix.Summary, fix.Commands = "put the same file on the mirror", nil
	}
	c.mismatch(text, key...).Fixes = []manifest.Fix{fix}
}

// failed keeps an error's own code, and gives it the artifact's position.
func (c *artifactCheck) failed(err error, key ...string) {
	place := inspect.Mismatch(c.m, c.a, "", "", key...)
	for _, f := range findingsOf(err) {
		f.Plugin, f.Line, f.Column = place.Plugin, place.Line, place.Column
		c.findings = append(c.findings, f)
	}
}
