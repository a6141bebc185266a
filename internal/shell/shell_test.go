package shell_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestQuote(t *testing.T) {
	for _, c := range []struct {
		dialect    shell.Dialect
		text, want string
	}{
		{shell.Sh, "/home/zoë/a-1.0+b", "/home/zoë/a-1.0+b"},
		{shell.Sh, "", "''"},
		{shell.Sh, "it's", `'it'\''s'`},
		{shell.Sh, "numpy>=2", "'numpy>=2'"},
		{shell.Sh, "=ls", "'=ls'"},
		{shell.Cmd, `C:\app\bin`, `C:\app\bin`},
		{shell.Cmd, "", `""`},
		{shell.Cmd, `C:\Program Files\`, `"C:\Program Files\\"`},
		{shell.Cmd, `C:\%TEMP%\a`, `"C:\\"^%"TEMP"^%"\a"`},
		{shell.Cmd, "a\" & del x\r\n", `"a & del x"`},
		{shell.PowerShell, `C:\Program Files\a`, `"C:\Program Files\a"`},
		{shell.PowerShell, `C:\$(it's)`, `'C:\$(it''s)'`},
		{shell.WindowsSh, `C:\app`, `"C:\app"`},
		{shell.WindowsSh, `\\server\app`, `'\\server\app'`},
	} {
		if got := c.dialect.Quote(c.text); got != c.want {
			t.Errorf("%d, %q: got %s, want %s", c.dialect, c.text, got, c.want)
		}
	}
}

func TestBatchCallRefusesWhatCmdWouldRead(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"OS": "Windows_NT"}[name] }
	for _, word := range []string{`a"b`, "a\nb", "%OS%", "50%x%OS:N=&%", "%cd%", "%=C:%"} {
		if line, err := shell.BatchCall([]string{"x.bat", word}, getenv); err == nil {
			t.Errorf("%q: got %s", word, line)
		}
	}
	const want = `x.bat "a%20b%20c" --size=1,2 "a=b" ""`
	if line, err := shell.BatchCall([]string{"x.bat", "a%20b%20c", "--size=1,2", "a=b", ""}, getenv); line != want {
		t.Errorf("got %s, %v", line, err)
	}
}

func TestRealPowerShellTakesTheAdvice(t *testing.T) {
	const d = shell.PowerShell
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GONE", "still here")
	t.Setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune("ab é'’\"“\\$`(){},;&|#!%@")), 1, 8, -1)
	words := []string{rig.Write(t, filepath.Join(t.TempDir(), "my program"), "#!/bin/sh\nprintf '%s/' \"$SET\" \"${GONE-gone}\" \"$@\"\n")}
	for seed := range 300 {
		words = append(words, awkward.Example(seed))
	}
	if err := os.Chmod(words[0], 0o755); err != nil {
		t.Fatal(err)
	}
	script := rig.Write(t, filepath.Join(t.TempDir(), "advice.ps1"), d.Set("SET", "it’s $a")+"\n"+d.Set("GONE", "")+"\n"+d.Line(words...))
	if got, want := rig.Run(t, "pwsh", "-NoProfile", script), "it’s $a/gone/"+strings.Join(words[1:], "/")+"/"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARealShellGetsEveryWordBack(t *testing.T) {
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune("ab é='\"\\$`(){},;&|*~#!%\n\t")), 0, 8, -1)
	var words []string
	for seed := range 300 {
		words = append(words, awkward.Example(seed))
	}
	got := rig.Run(t, "sh", "-c", `printf '%s/' `+shell.Join("linux", words...))
	if want := strings.Join(words, "/") + "/"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
