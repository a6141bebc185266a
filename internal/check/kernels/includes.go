package kernels

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/manifest"
)

const withheldLog = "The compiler's log is left out, as it could quote files outside the package. --prove shows it."

var (
	lineSplice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\\|\?\?/)[^\S\r\n]*(\r\n?|\n)`) })
	// fileReader matches a directive that reads a file, with its literal name if it has one. The # may be spelt as a
	// digraph or a trigraph, or stand before a comment. An assembler has such directives of its own.
	fileReader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:#|%:|\?\?=|\*/)[^!-~]*(?:include\w*|import|embed)\b(?:[ \t]*["<]([\w./+-]+)[">])?|\b_*asm_*\b`)
	})
)

// mayReadOtherFiles reports whether a compiler could be led to a file that is not the kernel's own. It errs towards yes.
func mayReadOtherFiles(k *manifest.Kernel) bool {
	for _, text := range append(slices.Collect(maps.Values(k.Files())), k.Source, k.Options) {
		for _, match := range fileReader().FindAllStringSubmatch(lineSplice().ReplaceAllString(text, ""), -1) {
			if name := match[1]; name == "" || path.IsAbs(name) || strings.Contains(name, "..") {
				return true
			}
		}
	}
	return false
}
