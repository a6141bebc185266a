package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// originDeadline is how long a lock waits for the indexes that it came from. It installs without them.
var originDeadline = 5 * time.Second

// YankedSince returns the releases of a lock that have been yanked where they came from, and findings for the places
// that could not be asked. It passes over the releases in known, which is the indexes that the caller has opened.
func YankedSince(ctx context.Context, client *download.Client, trust []string, lock *manifest.Lock, known *manifest.Index) (*manifest.Index, []manifest.Finding, error) {
	keys, err := readKeyring(trust)
	if err != nil {
		return nil, nil, err
	}
	byOrigin, listed := map[string][]*manifest.Release{}, tableOf(known, lock.Index.Names())
	var findings []manifest.Finding
	for release := range releasesOf(lock.Index) {
		switch origin := lock.OriginOf(release); {
		case listed.find(release) != nil:
		case origin == "":
			findings = []manifest.Finding{noOrigins()}
		default:
			byOrigin[origin] = append(byOrigin[origin], release)
		}
	}
	type answer struct {
		index *manifest.Index
		err   error
	}
	limited, cancel := context.WithTimeout(ctx, originDeadline)
	defer cancel()
	origins := slices.Sorted(maps.Keys(byOrigin))
	answers, _ := inParallel(origins, func(origin string) (answer, error) {
		index, err := readOrigin(limited, client, keys, origin)
		return answer{index, err}, nil
	})
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	var yanked []*manifest.Manifest
	nearby := folderIndexes{}
	for i, origin := range origins {
		if err := answers[i].err; err != nil {
			findings = append(findings, notAsked(origin, client.IsOffline(), err))
		}
		published := tableOf(answers[i].index, lock.Index.Names())
		for _, release := range byOrigin[origin] {
			m := published.find(release)
			if (m == nil || m.Yanked == "") && !locate.IsRemote(origin) && filepath.Base(origin) != IndexName {
				// It came from a manifest in a folder, and the lock does not say how far up that folder began.
				if m, err = nearby.findYanked(release, origin, ""); err != nil {
					findings = append(findings, notAsked(origin, client.IsOffline(), err))
				}
			}
			if m != nil && m.Yanked != "" {
				yanked = append(yanked, m)
			}
		}
	}
	index, err := manifest.NewIndex(yanked...)
	return index, findings, err
}

// readOrigin reads an index or a single manifest. It trusts a local one as ReadLock trusts a local lock.
func readOrigin(ctx context.Context, client *download.Client, keys keyring, origin string) (index *manifest.Index, err error) {
	if !locate.IsRemote(origin) {
		keys = nil
	}
	checks := indexChecks(client, keys, origin, func(data []byte, base string) (err error) {
		if index, err = manifest.ParseIndex(data, base); err == nil {
			return nil
		}
		m, notManifest := manifest.Parse(data, base)
		if notManifest == nil {
			index, err = manifest.NewIndex(m)
		}
		return err
	})
	checks.NoRetry = true
	if _, _, err := client.CheckedDocument(ctx, origin, manifest.MaxIndexSize, checks); err != nil {
		return nil, err
	}
	return index, nil
}

// notAsked is only a note where nothing else can be expected: offline, or for a file on the machine that made the lock.
func notAsked(origin string, offline bool, cause error) manifest.Finding {
	f := manifest.Finding{
		Code: manifest.CodeDownloadFailed, Severity: manifest.SeverityWarning, Evidence: []string{cause.Error()},
		Summary: fmt.Sprintf("%s could not be asked whether the lock's releases have been yanked.", redact.URL(origin)),
	}
	if offline || !locate.IsRemote(origin) {
		f.Severity = manifest.SeverityNote
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		f.Evidence = []string{"it gave no answer in " + originDeadline.String()}
	}
	f.Fixes = []manifest.Fix{{Summary: "give the index with --index, with any credentials that it needs", Confidence: manifest.Documented}}
	return f
}

// noOrigins is for a lock that an earlier release wrote.
func noOrigins() manifest.Finding {
	return manifest.Finding{
		Code: manifest.CodeDownloadFailed, Severity: manifest.SeverityNote,
		Summary: "The lock does not say where its releases came from, so they were not checked for yanks.",
		Fixes:   []manifest.Fix{{Summary: "give the index with --index, or write the lock again with `clresolve resolve -o`", Confidence: manifest.Documented}},
	}
}

// Refresh returns a lock that fetches from the indexes where it can, as [PreferIndex] does, and warns of its releases
// that have been yanked in those indexes or where they came from.
func Refresh(ctx context.Context, client *download.Client, sources Sources, lock *manifest.Lock) (*manifest.Lock, []manifest.Finding, error) {
	index, err := Open(ctx, client, sources)
	if err != nil {
		return nil, nil, err
	}
	yanked, findings, err := YankedSince(ctx, client, sources.Trust, lock, index)
	if err != nil {
		return nil, nil, err
	}
	published := tableOf(manifest.Layer(yanked, index), lock.Index.Names())
	for release := range releasesOf(lock.Index) {
		if m := published.find(release); m != nil && m.Yanked != "" {
			findings = append(findings, warning(manifest.CodeYanked, release,
				manifest.Fix{Summary: "write the lock again with `clresolve resolve -o`"}, "was yanked (%s)", m.Yanked))
		}
	}
	lock, err = PreferIndex(lock, index)
	return lock, findings, err
}
