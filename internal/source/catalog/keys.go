package catalog

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"aead.dev/minisign"

	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
)

const maxKeyFileSize = 64 << 10

// keyring is the trusted keys. A nil one asks for no signature.
type keyring []minisign.PublicKey

func readKeyring(trust []string) (keys keyring, err error) {
	for _, arg := range trust {
		if key, err := parseKey(arg); err == nil {
			keys = append(keys, key)
			continue
		}
		// The argument is left out of this message, in case it is a secret key pasted by mistake.
		lines, err := keyLines(arg)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, manifest.Errorf(manifest.CodeUsage, "a --trust value is neither a minisign public key nor a file that can be read (%w)", pathErr.Err).
				WithFix("give the publisher's .pub file, or its line of 56 characters that starts with RW")
		}
		if len(lines) == 0 {
			lines = []string{""}
		}
		for _, line := range lines {
			key, err := parseKey(line)
			if err != nil {
				return nil, manifest.Errorf(manifest.CodeUsage, "%s is not a minisign public key", arg).
					WithFix("give the .pub file, not the secret key or a signature")
			}
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func parseKey(text string) (key minisign.PublicKey, err error) {
	err = key.UnmarshalText([]byte(strings.TrimSpace(text)))
	return key, err
}

// keyLines returns the lines of a key file that are neither blank nor comments.
func keyLines(path string) (lines []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxKeyFileSize))
	// minisign allows any bytes in a comment, and a key with a bad byte is refused when it is parsed.
	for line := range strings.Lines(string(textfile.DecodeLossy(data))) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "untrusted comment:") {
			lines = append(lines, line)
		}
	}
	return lines, err
}

// verifier returns the check for the document at location, or nil if there are no keys.
func (k keyring) verifier(location string) func(data, signature []byte) error {
	if k == nil {
		return nil
	}
	name := redact.URL(location)
	return func(data, signature []byte) error {
		var parsed minisign.Signature
		if signature == nil {
			return manifest.Errorf(manifest.CodeSignatureInvalid, "%s is not signed: there is no %s file beside it", name, download.SignatureSuffix).
				WithFix("ask its publisher to sign it, or leave out --trust")
		}
		if parsed.UnmarshalText(signature) != nil {
			return manifest.Errorf(manifest.CodeSignatureInvalid, "the %s file beside %s is not a minisign signature", download.SignatureSuffix, name).
				WithFix("ask its publisher to sign it again")
		}
		signer := slices.IndexFunc(k, func(key minisign.PublicKey) bool { return key.ID() == parsed.KeyID })
		if signer < 0 {
			return manifest.Errorf(manifest.CodeSignatureInvalid, "%s is signed by the key %016X, which is not one that you trust", name, parsed.KeyID).
				WithFix("ask its publisher whether the key has changed before you add the new one with --trust")
		}
		if !minisign.Verify(k[signer], data, signature) {
			return manifest.Errorf(manifest.CodeSignatureInvalid, "%s has been altered since it was signed", name).
				WithFix("try again in a few minutes, as it may be in the middle of an update; if this stays, tell its publisher")
		}
		return nil
	}
}

func readSecretKey(path, password string) (key minisign.PrivateKey, err error) {
	lines, err := keyLines(path)
	if err != nil {
		return key, manifest.Errorf(manifest.CodeUsage, "the signing key cannot be read: %w", err)
	}
	text := []byte(strings.Join(lines, "\n"))
	const givePassword = "put its password in CLRESOLVE_KEY_PASSWORD"
	if !minisign.IsEncrypted(text) {
		if key.UnmarshalText(text) != nil {
			return key, manifest.Errorf(manifest.CodeUsage, "%s is not a minisign secret key", path).
				WithFix("give the secret key, not the .pub file; `clresolve index --new-key FILE` makes one")
		}
		return key, nil
	}
	// The minisign tool lets a key be encrypted with the empty password, so that is tried too.
	if key, err = minisign.DecryptKey(password, text); err != nil && password == "" {
		return key, manifest.Errorf(manifest.CodeUsage, "the key %s is encrypted", path).WithFix(givePassword)
	} else if err != nil {
		return key, manifest.Errorf(manifest.CodeUsage, "the password does not open the key %s", path).WithFix(givePassword)
	}
	return key, nil
}

// sign makes the prehashed kind of signature, which is the minisign tool's default. It is undated if at is 0.
func sign(key minisign.PrivateKey, data []byte, fileName string, at int64) []byte {
	comment := fmt.Sprintf("file:%s\thashed", strings.Join(strings.Fields(fileName), " "))
	if at != 0 {
		comment = fmt.Sprintf("timestamp:%d\t%s", at, comment)
	}
	reader := minisign.NewReader(bytes.NewReader(data))
	_, _ = io.Copy(io.Discard, reader) // Neither end can fail.
	return reader.SignWithComments(key, comment, "signature from clresolve")
}

// GenerateKey writes a new minisign secret key to file, and its public key to file+".pub", and returns the public
// key as --trust takes it. With an empty password the secret key is not encrypted. It replaces no file.
func GenerateKey(file, password string) (publicKey string, err error) {
	if err := cmp.Or(output.SecretKey.Check(file), output.PublicKey.Check(file+".pub")); err != nil {
		return "", err
	}
	public, secret, err := minisign.GenerateKey(rand.Reader)
	if err != nil {
		return "", err
	}
	publicText, _ := public.MarshalText() // Neither of these can fail.
	secretText, _ := secret.MarshalText()
	if password != "" {
		if secretText, err = minisign.EncryptKey(password, secret); err != nil {
			return "", err
		}
	}
	if err := output.SecretKey.Write(file, append(bytes.TrimSpace(secretText), '\n')); err != nil {
		return "", err
	}
	return public.String(), output.PublicKey.Write(file+".pub", append(bytes.TrimSpace(publicText), '\n'))
}
