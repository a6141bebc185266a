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

// URL returns a location without its credentials: a user and password, the fragment, and each query parameter
// whose name or value looks like a secret. It works on the text, so that a URL too broken to parse is safe to print.
func URL(location string) string {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL || strings.EqualFold(scheme, "file") {
		return location
	}
	authority := rest
	if _, err := url.Parse(location); err == nil {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndex(authority, "@")+1:], "#")
	rest, query, _ := strings.Cut(rest, "?")
	if kept := slices.DeleteFunc(strings.Split(query, "&"), holdsSecret); query != "" && len(kept) > 0 {
		rest += "?" + strings.Join(kept, "&")
	}
	return scheme + "://" + rest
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
