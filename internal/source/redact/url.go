// Package redact keeps secrets and private names out of all that clresolve prints or stores.
//
// [URL] is for a location that is to be shown or stored, [Mask] for any running text, [Output] for what another
// program printed, and [Anonymize] for a report that is to be made public.
package redact

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// lostCredentialsFragment ends a stored URL whose credentials were left out. As a fragment, it never reaches a server.
const lostCredentialsFragment = "#credentials-not-stored"

// LostCredentials reports whether [Storable] removed credentials from a URL. Servers refuse such a URL in
// many ways, including a 404 or a login page, so their answer does not show the cause.
func LostCredentials(location string) bool {
	return strings.HasSuffix(location, lostCredentialsFragment)
}

// Storable is [URL], with a mark at the end if anything was left out.
func Storable(location string) string {
	if kept := URL(location); kept != strings.TrimSuffix(location, "?") {
		return kept + lostCredentialsFragment
	}
	return location
}

// URL returns a location without its credentials: a user and password, a channel's token, the fragment, and each query
// parameter whose name or value looks like a secret. It works on the text, so that a URL too broken to parse is safe
// to print.
func URL(location string) string {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL || strings.EqualFold(scheme, "file") {
		return location
	}
	rest = strings.TrimPrefix(rest[len(login(location)):], "@")
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	for start, end := channelToken(rest); start < end; start, end = channelToken(rest) {
		rest = rest[:start-len(tokenMark)] + rest[end:]
	}
	if kept := slices.DeleteFunc(strings.Split(query, "&"), holdsSecret); query != "" && len(kept) > 0 {
		rest += "?" + strings.Join(kept, "&")
	}
	return scheme + "://" + rest
}

// Restore gives a stored URL the login and the token of the one that the user gave, if both are on one server.
func Restore(stored, given *url.URL) {
	if stored.Scheme != given.Scheme || stored.Host != given.Host {
		return
	}
	stored.User = given.User
	if start, end := channelToken(given.Path); start < end {
		if rest, found := strings.CutPrefix(stored.Path, given.Path[:start-len(tokenMark)]); found && !strings.HasPrefix(rest, tokenMark) {
			stored.Path, stored.RawPath = given.Path[:end]+rest, ""
		}
	}
}

// login returns what stands between a URL's scheme and its host. In one that cannot be parsed, as when the password
// holds a slash, that is all up to the last @.
func login(location string) string {
	_, rest, _ := strings.Cut(location, "://")
	if _, err := url.Parse(location); err == nil {
		rest = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	return rest[:max(0, strings.LastIndex(rest, "@"))]
}

// tokenMark stands before the token in the URL of a conda channel.
const tokenMark = "/t/"

// channelToken returns where a token lies in a URL's host and path, or an empty range. Deeper in a path, t may be just
// a folder for names with that initial, so what follows counts there only if it is unlike a plugin's name.
func channelToken(path string) (start, end int) {
	for {
		at := strings.Index(path[end:], tokenMark)
		if at < 0 {
			return 0, 0
		}
		start = end + at + len(tokenMark)
		end = start + strings.IndexFunc(path[start:]+"/", func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("-_*%.=+~", r) })
		token, isFirst := path[start:end], strings.Count(path[:start], "/") == 2
		isFile := end == len(path) && strings.Contains(token, ".")
		if token != "" && !isFile && (isFirst || isOpaque(token) && strings.ContainsAny(token, "0123456789") || token != strings.ToLower(token)) {
			return start, end
		}
	}
}

// Words that mark a query parameter as secret. The short ones also occur inside harmless words, so they count only at
// the end of a word.
var (
	secretStems = []string{"token", "signature", "credential", "password", "passwd", "passphrase", "secret", "session",
		"authoriz", "authent", "accesskey", "apikey", "hmac", "jwt", "bearer", "ticket", "cookie"}
	secretEndings = []string{"key", "sig", "auth", "pass", "pwd", "pw", "sas", "otp"}
	// harmlessNames are parameters that select a file, often by a long id that is not a secret.
	harmlessNames = []string{"id", "fileid", "uuid", "file", "filename", "name", "path", "ref", "rev", "revision", "commit",
		"sha", "sha256", "v", "version", "versionid"}
)

// holdsSecret checks one parameter, or several joined by semicolons. Services use too many names to list, so a long run
// of letters and digits counts as a secret unless its name is in harmlessNames.
func holdsSecret(parameters string) bool {
	if decoded, err := url.QueryUnescape(parameters); err == nil {
		parameters = decoded
	}
	for parameter := range strings.FieldsFuncSeq(strings.ToLower(parameters), func(r rune) bool { return strings.ContainsRune(";&?", r) }) {
		name, _, _ := strings.Cut(parameter, "=")
		words := alphanumericRuns(name)
		joined := strings.Join(words, "")
		switch {
		case slices.ContainsFunc(secretStems, func(stem string) bool { return strings.Contains(joined, stem) }),
			slices.ContainsFunc(words, endsLikeASecret),
			!slices.Contains(harmlessNames, joined) && slices.ContainsFunc(alphanumericRuns(parameter), isOpaque):
			return true
		}
	}
	return false
}

func alphanumericRuns(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func endsLikeASecret(word string) bool {
	return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func isOpaque(run string) bool {
	const shortestSecret = 20
	return len(run) >= shortestSecret
}
