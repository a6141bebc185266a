package hardware

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// records yields the fields, four at least, of each line in the text of /etc/passwd or /etc/group.
func records(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(text) {
			if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) >= 4 && !yield(fields) {
				return
			}
		}
	}
}

// findRecord returns the first record that has a value in one field, or nil.
func findRecord(text string, field int, value string) []string {
	for fields := range records(text) {
		if fields[field] == value {
			return fields
		}
	}
	return nil
}

// account returns the record of the user or group with that id, or nil.
func account(text string, id int) []string { return findRecord(text, 2, strconv.Itoa(id)) }

// accountNamed returns the record of the user with that name, or nil.
func accountNamed(passwd, name string) []string { return findRecord(passwd, 0, name) }

// groupsOf returns the names of a user's groups, from the text of /etc/group.
func groupsOf(groups string, user []string) (names []string) {
	for fields := range records(groups) {
		if fields[2] == user[3] || slices.Contains(strings.Split(fields[3], ","), user[0]) {
			names = append(names, fields[0])
		}
	}
	return names
}

// homeOf returns the home folder in a user's record, which may be nil.
func homeOf(user []string) string {
	const field = 5
	if len(user) > field {
		return user[field]
	}
	return ""
}
