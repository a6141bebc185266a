package author

import (
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/clresolve/clresolve/manifest"
)

// edit returns the earlier manifest's text with the planned changes. The caller reads it back.
func (n *nextRelease) edit(source string) string {
	e, root := newEditor(source), rootOf(source)
	if root == nil {
		return source
	}
	var edits []edit
	if version := n.want.Version.String(); version != n.old.Version.String() {
		edits = e.set(root, "version", version, versionScalar(version))
	}
	if n.want.Yanked != n.old.Yanked {
		edits = append(edits, e.removeOrDisable(root, "yanked")...)
	}
	for i, mapping := range mappingsUnder(root, "artifacts") {
		if mapping != nil && i < len(n.old.Artifacts) {
			edits = append(edits, n.editArtifact(e, mapping, &n.old.Artifacts[i], &n.want.Artifacts[len(n.added)+i])...)
		}
	}
	return apply(source, append(edits, n.insertAdded(e, root)...))
}

func (n *nextRelease) editArtifact(e editor, mapping *ast.MappingNode, old, want *manifest.Artifact) (edits []edit) {
	for _, key := range [][3]string{
		{"url", old.URL, want.URL},
		{"cpu", string(old.CPU), string(want.CPU)},
		{"glibc", old.Glibc.String(), want.Glibc.String()},
		{"libstdcxx", old.Libstdcxx.String(), want.Libstdcxx.String()},
	} {
		if key[1] != key[2] {
			edits = append(edits, e.set(mapping, key[0], key[2], scalar(key[2]))...)
		}
	}
	if old.OpenCL != want.OpenCL {
		level := want.OpenCL.Loader.String()
		if block := mappingUnder(mapping, "opencl"); block != nil {
			edits = append(edits, e.set(block, "loader", level, scalar(level))...)
		} else {
			edits = append(edits, e.insert(mapping, "opencl", "{loader: "+scalar(level)+"}", `{"loader": `+strconv.Quote(level)+"}")...)
		}
	}
	for _, key := range []string{"mirrors", "paths"} {
		if entry := entryOf(mapping, key); entry != nil {
			edits = append(edits, n.replaceVersion(e, entry.Value)...)
		}
	}
	return edits
}

// replaceVersion puts the new version into each string below a node.
func (n *nextRelease) replaceVersion(e editor, node ast.Node) (edits []edit) {
	for _, value := range ast.Filter(ast.StringType, node) {
		token := value.GetToken()
		for at, line := 0, e.line(token.Position.Line); token.Value != "" && strings.Contains(line[at:], token.Value); at += len(token.Value) {
			at += strings.Index(line[at:], token.Value)
			start := e.lineStarts[token.Position.Line-1] + at
			for _, inner := range n.rename.edits(token.Value) {
				inner.start, inner.end = start+inner.start, start+inner.end
				edits = append(edits, inner)
			}
		}
	}
	return edits
}

// insertAdded writes the new builds at the head of the list of artifacts, as indented as the others.
func (n *nextRelease) insertAdded(e editor, root *ast.MappingNode) []edit {
	if len(n.added) == 0 {
		return nil
	}
	var d document
	for _, b := range n.added {
		d.build(b)
	}
	entry := entryOf(root, "artifacts")
	if entry == nil {
		return []edit{{len(e.source), len(e.source), e.withLineEndings("\nartifacts:\n" + d.String())}}
	}
	list, isList := unwrapped(entry.Value).(*ast.SequenceNode)
	if !isList || list.IsFlowStyle {
		return nil
	}
	var text strings.Builder
	indent, _, _ := strings.Cut(e.line(list.GetToken().Position.Line), "-")
	for line := range strings.Lines(d.String()) {
		text.WriteString(indent + strings.TrimPrefix(line, "  "))
	}
	at := e.lineStarts[entry.Key.GetToken().Position.Line]
	return []edit{{at, at, e.withLineEndings(text.String())}}
}
