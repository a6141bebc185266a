package output

import (
	"archive/zip"
	"encoding/json"
	"io"
	"io/fs"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// Kind is a sort of file that clresolve writes.
type Kind struct {
	name string
	// recognises reports whether a file is an earlier output of this kind. If it is nil, no file is replaced.
	recognises func(*io.SectionReader) bool
	// streams is whether it may go to a pipe or a device. Kinds that have other files beside them may not.
	streams bool
	// published is whether a failure to write it is prefix-unavailable, and not a usage error.
	published bool
	// secret is whether only its owner may read it.
	secret bool
}

// The kinds of output.
var (
	Report    = Kind{name: "a report from clresolve", recognises: isReport, streams: true}
	BugReport = Kind{name: "a bug report from clresolve", recognises: matches(`\A# OpenCL report\s+- clresolve: `), streams: true}
	Manifest  = Kind{name: "a manifest", recognises: isManifest, streams: true}
	Lock      = Kind{name: "a lock", recognises: isLock, streams: true}
	Index     = Kind{name: "an index", recognises: isIndex, published: true}
	ZipMirror = Kind{name: "a mirror", recognises: isZipMirror, published: true}
	Signature = Kind{name: "a signature", recognises: matches(`\Auntrusted comment:( signature from |.*\n.+\ntrusted comment:)`), published: true}
	PublicKey = Kind{name: "a key", published: true}
	SecretKey = Kind{name: "a key", secret: true, published: true}
	// Edited is a file that the command has read and understood, and now writes back changed.
	Edited = Kind{name: "the file that was read", recognises: func(*io.SectionReader) bool { return true }}
)

// headSize is how much of a file is read to tell its kind.
const headSize = 1 << 20

// head returns the start of a file as text.
func head(file *io.SectionReader) io.Reader {
	return transform.NewReader(io.NewSectionReader(file, 0, headSize), unicode.BOMOverride(transform.Nop))
}

func matches(pattern string) func(*io.SectionReader) bool {
	return func(file *io.SectionReader) bool {
		text, _ := io.ReadAll(head(file))
		return regexp.MustCompile(pattern).Match(text)
	}
}

// topKeys returns the first token of each value in a JSON object, as far as the object can be read, or
// until it has all of the keys that settle the question.
func topKeys(file *io.SectionReader, settling ...string) map[string]json.Token {
	keys, decoder := map[string]json.Token{}, json.NewDecoder(head(file))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil
	}
	for {
		token, _ := decoder.Token()
		key, isKey := token.(string)
		if !isKey {
			return keys
		}
		for depth := 0; ; {
			token, err := decoder.Token()
			if err != nil {
				return keys
			}
			if depth == 0 {
				keys[key] = token
				if !slices.ContainsFunc(settling, func(key string) bool { return keys[key] == nil }) {
					return keys
				}
			}
			switch token {
			case json.Delim('{'), json.Delim('['):
				depth++
			case json.Delim('}'), json.Delim(']'):
				depth--
			}
			if depth == 0 {
				break
			}
		}
	}
}

func isReport(file *io.SectionReader) bool {
	keys := topKeys(file, "schema", "ok", "exit_code", "status")
	return keys["schema"] != nil && keys["ok"] != nil && keys["exit_code"] != nil && keys["status"] != nil
}

// listingKind returns "index" or "lock" for those files, in which the key "kind" is optional, and nil for others.
func listingKind(file *io.SectionReader) json.Token {
	keys := topKeys(file, "kind", "plugins")
	_, hasSchema := keys["schema"].(float64)
	switch {
	case keys["plugins"] != json.Delim('{'):
		return nil
	case keys["kind"] != nil || !hasSchema:
		return keys["kind"]
	case keys["wants"] != nil:
		return "lock"
	}
	return "index"
}

func isIndex(file *io.SectionReader) bool { return listingKind(file) == "index" }

func isLock(file *io.SectionReader) bool { return listingKind(file) == "lock" }

func isManifest(file *io.SectionReader) bool {
	text, _ := io.ReadAll(head(file))
	return manifest.IsManifest(text)
}

func isZipMirror(file *io.SectionReader) bool {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return false
	}
	_, lockErr := fs.Stat(archive, locate.LockName)
	_, indexErr := fs.Stat(archive, locate.IndexName)
	return lockErr == nil && indexErr == nil
}
