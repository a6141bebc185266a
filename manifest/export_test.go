package manifest

// ParseSize is the reader of a manifest's memory key.
var ParseSize = parseSize

// Content returns a manifest without what tells where it came from.
func Content(m *Manifest) Manifest {
	content := *m
	content.Origin, content.source = "", nil
	return content
}
