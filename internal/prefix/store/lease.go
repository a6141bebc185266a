package store

import (
	"errors"
	"os"
)

// A running program holds its generation's lease, a file of one byte, and Collect passes over a generation that is held.
// The system ends the hold when the last process that inherited the file has gone, however it ends.

// ErrCollected says that a generation was deleted before it could be leased.
var ErrCollected = errors.New("the generation has been collected")

// Lease keeps a generation's packages for as long as the returned file is open in any process. The file is nil if
// there is nothing to keep, or no way to: a launch matters more than its lease.
func (s *Store) Lease(number int) (*os.File, error) {
	if number == 0 {
		return nil, nil
	}
	file, err := os.Open(s.paths.lease(number))
	if isAbsent(err) && s.createLease(number) == nil { // The first release made none.
		file, err = os.Open(s.paths.lease(number))
	}
	if err == nil {
		hold(file)
	}
	// Collect deletes the record while nobody can hold the lease, so a record that is there now will stay.
	if !exists(s.paths.generation(number)) {
		_ = file.Close()
		return nil, ErrCollected
	}
	return file, nil
}

func (s *Store) createLease(number int) error {
	file, err := os.OpenFile(s.paths.lease(number), os.O_WRONLY|os.O_CREATE, 0o664)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil {
		_ = file.Chmod(info.Mode() | 0o044) // Whoever can read the records must be able to hold it.
	}
	_, err = file.WriteString("\n") // The hook maps the file, and an empty one cannot be mapped.
	return errors.Join(err, file.Close())
}
