// Package redact finds the credentials of URLs in running text, so that no output shows them.
package redact

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// No pattern crosses a quotation mark or a backslash, so masking leaves JSON well formed.
var (
	withScheme = lazily(`[a-zA-Z]://[^\s"\\]+`)
	// withoutScheme is user:password@host at the start of a word.
	withoutScheme = lazily(`(?:^|[\s"'=(\[])([\w.%+-]+:[^\s"\\/]+)@[\w\[]`)
	query         = lazily(`\?[^\s"'\\]+`)
	parameter     = lazily(`[?&;][\w.%-]+=([^\s"'\\&#;]*[^\s"'\\&#;.,:)}\]])`)
	// channelToken is how conda channels carry a token.
	channelToken = lazily(`/t/([\w-]{20,})/`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Mask replaces each character of a credential with an asterisk, so that columns stay where they are.
func Mask(text string) string {
	if strings.Contains(text, "://") {
		text = withScheme().ReplaceAllStringFunc(text, func(location string) string {
			start := len("x://")
			location = location[:start] + stars(userinfo(location)) + location[start+len(userinfo(location)):]
			return maskGroup(channelToken(), location, func(string) bool { return true })
		})
	}
	if strings.Contains(text, "@") {
		text = maskGroup(withoutScheme(), text, func(string) bool { return true })
	}
	if strings.Contains(text, "?") {
		text = query().ReplaceAllStringFunc(text, func(parameters string) string { return maskGroup(parameter(), parameters, isSecretParameter) })
	}
	return text
}

// isSecretParameter reports whether a stored URL would lose the parameter, which starts with its separator.
func isSecretParameter(parameter string) bool {
	return !strings.Contains(URL("x://h?"+parameter[1:]), "?")
}

// userinfo returns what stands between a URL's scheme and its host. In one that cannot be parsed, as when the password
// holds a slash, that is all up to the last @.
func userinfo(location string) string {
	_, rest, _ := strings.Cut(location, "://")
	if _, err := url.Parse(location); err == nil {
		rest = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	return rest[:max(0, strings.LastIndex(rest, "@"))]
}

// maskGroup masks the first group of each match that isSecret accepts.
func maskGroup(pattern *regexp.Regexp, text string, isSecret func(match string) bool) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		at := pattern.FindStringSubmatchIndex(match)
		if !isSecret(match) {
			return match
		}
		return match[:at[2]] + stars(match[at[2]:at[3]]) + match[at[3]:]
	})
}

func stars(text string) string { return strings.Repeat("*", utf8.RuneCountInString(text)) }

// typedLogin matches an argument, or a flag's value, that starts with user:password@, after a scheme or with none.
var typedLogin = lazily(`^(?:--?[\w-]+=)?(?:\w+:/{1,2})?([^\s/\\:@]+:[^\\].*)@[\w\[]`)

// Masker returns Mask, extended to the logins in a command line. Those are masked wherever they turn up: with a space
// in the password, in lower case, or behind the working folder once a URL with no scheme has been taken for a path.
func Masker(args []string) func(string) string {
	var pairs []string
	for _, arg := range args {
		if !strings.Contains(arg, "@") {
			continue
		}
		match := typedLogin().FindStringSubmatch(arg)
		if match == nil || strings.Contains(arg, "://") && userinfo(arg[max(0, strings.Index(arg, "://")-1):]) == "" {
			continue
		}
		quoted := strconv.Quote(match[1])
		for _, form := range []string{match[1], strings.ToLower(match[1]), quoted[1 : len(quoted)-1]} {
			pairs = append(pairs, form, stars(match[1]))
		}
	}
	if pairs == nil {
		return Mask
	}
	typed := strings.NewReplacer(pairs...)
	return func(text string) string { return Mask(typed.Replace(text)) }
}
