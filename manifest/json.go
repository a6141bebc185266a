package manifest

import (
	"bytes"
	"encoding/json"
)

// bundled is the value of loader for an artifact that brings its own.
const bundled = "bundled"

// encode returns compact JSON in which ">=1.2" stays readable.
func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// UnmarshalJSON reads and validates a manifest that is part of another file. It leaves Origin as it is.
func (m *Manifest) UnmarshalJSON(data []byte) error {
	d := &decoder{document: &document{}}
	d.readJSON(data, position{})
	decoded := d.manifest()
	if err := d.err(); err != nil {
		return err
	}
	decoded.Origin = m.Origin
	*m = *decoded
	return nil
}

// MarshalJSON writes "none" or the block.
func (n Needs) MarshalJSON() ([]byte, error) {
	if n.None {
		return []byte(`"none"`), nil
	}
	type plain Needs // Without this method.
	return encode(plain(n))
}

// UnmarshalJSON reads and validates "none" or a block.
func (n *Needs) UnmarshalJSON(data []byte) error {
	d := &decoder{document: &document{}}
	if d.readJSON(data, position{}); d.root != nil && d.root.kind != nullNode {
		*n = Needs{}
		readOpenCL(d, d.root, n)
	}
	return d.err()
}

// IsZero reports whether nothing is asked of the loader.
func (l LoaderNeed) IsZero() bool { return !l.Bundled && l.Level.IsZero() }

// String returns "bundled" or the range.
func (l LoaderNeed) String() string {
	if l.Bundled {
		return bundled
	}
	return l.Level.String()
}

// MarshalText writes the need as String does.
func (l LoaderNeed) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads "bundled", or a range as ParseFloor does.
func (l *LoaderNeed) UnmarshalText(text []byte) (err error) {
	*l, err = new(decoder).parseLoader(string(text))
	return err
}
