// Package checksum computes the sum by which a receipt knows an installed file.
//
// It has to notice accidents and edits, not forgery: a download is checked with SHA-256 before it is unpacked, and
// whoever can change a file afterwards can change its receipt too. SHA-256 of each file would be the largest cost of
// an install on a processor with no SHA instructions, whereas nearly all processors accelerate CRC-32 and CRC-32C.
// The two polynomials share no factor, so together they are a 64-bit CRC, which misses one random change in 2^64.
package checksum

import (
	"fmt"
	"hash/crc32"
)

// Sum is the checksum of what has been written to it. The zero value is ready for use.
type Sum struct{ ieee, castagnoli uint32 }

// Write adds data. It never fails.
func (s *Sum) Write(data []byte) (int, error) {
	s.ieee = crc32.Update(s.ieee, crc32.IEEETable, data)
	s.castagnoli = crc32.Update(s.castagnoli, crc32.MakeTable(crc32.Castagnoli), data) // The table is made only once.
	return len(data), nil
}

// String returns the sum as 16 hexadecimal digits.
func (s *Sum) String() string { return fmt.Sprintf("%08x%08x", s.ieee, s.castagnoli) }
