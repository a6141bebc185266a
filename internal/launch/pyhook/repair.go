package pyhook

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The copy that `fix` writes works as the wheel's does, but knows where its program is.
const (
	repairID       = "fix"
	programComment = "# Written by clresolve fix for the program "
)

// RepairFiles returns the files of the copy that `fix` writes.
func RepairFiles(program string) []File {
	files := Hook{ID: repairID, Program: program}.Files()
	pth := &files[len(files)-1]
	pth.Content = programComment + strconv.QuoteToASCII(program) + "\n" + pth.Content
	return files
}

// HasRepair reports whether a site-packages folder has the copy that `fix` writes, and its program is still there.
func HasRepair(site string) bool {
	pth, _ := os.ReadFile(filepath.Join(site, Hook{ID: repairID}.PathFile()))
	line, _, _ := strings.Cut(string(pth), "\n")
	program, _ := strconv.Unquote(strings.TrimPrefix(line, programComment))
	_, err := os.Stat(program)
	return err == nil
}
