package redact

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// No pattern crosses a quotation mark or a backslash, so masking leaves JSON well formed.
// No pattern crosses a quotation mark or a backslash, so masking leaves JSON well formed.
var (
	withScheme = lazily(`[a-zA-Z]://[^\s"\\]+`)
	// withoutScheme is user:password@host at the start of a word.
	withoutScheme = lazily(`(?:^|[\s"'=(\[])([\w.%+-]+:[^\s"\\/]+)@[\w\[]`)
	query         = lazily(`\?[^\s"'\\]+`)
	parameter     = lazily(`[?&;][\w.%-]+=([^\s"'\\&#;]*[^\s"'\\&#;.,:)}\]])`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Mask replaces each character of a credential with an asterisk, so that columns stay where they are.
func Mask(text string) string {
	if strings.Contains(text, "://") {
		text = withScheme().ReplaceAllStringFunc(text, maskLocation)
	}
	if strings.Contains(text, "@") {
		text = maskGroup(withoutScheme(), text, func(string) bool { return true })
	}
	if strings.Contains(text, "?") {
		text = query().ReplaceAllStringFunc(text, func(parameters string) string { return maskGroup(parameter(), parameters, isSecretParameter) })
	}
	return text
}

// maskLocation masks the login and the token in a match of withScheme.
func maskLocation(location string) string {
	head := location[:len("x://")] + stars(login(location))
	rest := location[len("x://")+len(login(location)):]
	if start, end := channelToken(rest); start < end {
		rest = rest[:start] + stars(rest[start:end]) + rest[end:]
	}
	return head + rest
}

func isSecretParameter(withSeparator string) bool { return holdsSecret(withSeparator[1:]) }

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
		if match == nil || strings.Contains(arg, "://") && login(arg[max(0, strings.Index(arg, "://")-1):]) == "" {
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

// Output is [Mask] for what a driver or another program printed. That may quote any of its variables, given as
// NAME=VALUE, so the values of those that are named like secrets are masked too.
func Output(text string, variables []string) string {
	const shortest = 6 // Anything shorter is a switch, and would match ordinary words.
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= shortest && IsSecretName(name) && !filepath.IsAbs(value) {
			text = strings.ReplaceAll(text, value, stars(value))
		}
	}
	return Mask(text)
}

// IsSecretName reports whether a variable's name says that it holds a credential.
func IsSecretName(name string) bool {
	words := alphanumericRuns(strings.ToLower(name))
	// A desktop's sessions have names such as "ubuntu".
	joined := strings.ReplaceAll(strings.Join(words, ""), "session", "")
	return slices.ContainsFunc(secretStems, func(stem string) bool { return strings.Contains(joined, stem) }) ||
		len(words) > 1 && endsLikeASecret(words[len(words)-1])
}
