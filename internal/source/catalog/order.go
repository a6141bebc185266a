package catalog

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"aead.dev/minisign"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// signedAt returns the time in a signature's trusted comment, where the minisign tool puts it too, or 0 if it has none.
func signedAt(signature minisign.Signature) int64 {
	for field := range strings.FieldsSeq(signature.TrustedComment) {
		if text, ok := strings.CutPrefix(field, "timestamp:"); ok {
			seconds, _ := strconv.ParseInt(text, 10, 64)
			return seconds
		}
	}
	return 0
}

// nextSigningTime returns the time for a new signature of a file. Changed content comes after the signature that it
// replaces, even within one second or under a slow clock. SOURCE_DATE_EPOCH makes it reproducible.
func nextSigningTime(file string, data []byte) int64 {
	now, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64)
	if err != nil {
		now = time.Now().Unix()
	}
	var earlier minisign.Signature
	if text, _ := download.ReadLocal(file+download.SignatureSuffix, download.MaxSignatureSize); earlier.UnmarshalText(text) != nil {
		return now
	}
	if holds(file, data) {
		return max(now, signedAt(earlier))
	}
	return max(now, signedAt(earlier)+1)
}

// sighting is a signed index that was accepted. The newest is kept for each location and key.
type sighting struct {
	SignedAt int64  `json:"signed_at"`
	SHA256   string `json:"sha256"`
}

// history refuses a signed index that is older than one which the same location has given before.
type history struct {
	client   *download.Client
	keys     keyring
	location string
}

func (h history) recordName(keyID uint64) string {
	location := redact.URL(h.location)
	if !locate.IsRemote(location) {
		location, _ = filepath.Abs(location)
	}
	return fmt.Sprintf("%x-%016X", sha256.Sum256([]byte(location)), keyID)
}

// admit judges an index whose signature has been verified, and remembers it if it is the newest.
// Every trusted key's record counts, so that a publisher's earlier key cannot bring back an old index.
func (h history) admit(data, signature []byte) error {
	var parsed minisign.Signature
	if err := parsed.UnmarshalText(signature); err != nil {
		return err
	}
	offered, isNew := sighting{signedAt(parsed), fmt.Sprintf("%x", sha256.Sum256(data))}, true
	for _, key := range h.keys {
		var seen sighting
		record, path := h.client.Record(h.recordName(key.ID()))
		switch {
		case json.Unmarshal(record, &seen) != nil || seen.SignedAt < offered.SignedAt:
		case seen.SHA256 == offered.SHA256:
			isNew = false
		case seen.SignedAt > offered.SignedAt && isLocalMirror(h.location):
			return nil // A bundle of any age may be installed in the same place.
		case seen.SignedAt > offered.SignedAt:
			return h.refusal(offered, seen, path)
		}
	}
	if isNew && offered.SignedAt > 0 {
		record, _ := json.Marshal(offered) // It is plain data.
		h.client.SetRecord(h.recordName(parsed.KeyID), record)
	}
	return nil
}

func isLocalMirror(index string) bool {
	_, _, zipped := locate.SplitZipMirror(index)
	return !locate.IsRemote(index) && (zipped || locate.IsFile(filepath.Join(filepath.Dir(index), LockName)) && belongsToMirror(index))
}

func (h history) refusal(offered, seen sighting, record string) error {
	date := func(s sighting) string {
		if s.SignedAt == 0 {
			return "has no date in its signature"
		}
		return "was signed at " + time.Unix(s.SignedAt, 0).UTC().Format(time.RFC3339)
	}
	failure := manifest.Errorf(manifest.CodeSignatureInvalid, "%s is older than the one that was seen there before, so it may offer releases that were withdrawn", redact.URL(h.location)).
		WithFix("try again in a few minutes; if this stays, ask its publisher to sign the current index again, with this clresolve or with minisign").
		WithFix("if you know that going back is right, delete " + record)
	failure.Findings[0].Evidence = []string{"this one " + date(offered), "the one before " + date(seen)}
	return failure
}
