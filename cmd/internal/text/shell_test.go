package text

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clresolve/clresolve/testdata/rig"
)

func TestScriptForms(t *testing.T) {
	variables := map[string]string{"A": `it's ’50% "x"&y`, "B": "", "C": "a&b%"}
	for shell, want := range map[string]string{
		"powershell": "$env:A = 'it''s ' + [char]0x2019 + '50% \"x\"&y'\nRemove-Item Env:B -ErrorAction SilentlyContinue\n$env:C = 'a&b%'\n",
		"cmd":        strings.ReplaceAll(switchToUTF8+"set A=it's ’50%% ^\"x^\"^&y\nset \"B=\"\nset \"C=a&b%%\"\n"+switchBack, "\n", "\r\n"),
	} {
		if got, err := Script(shell, variables); got != want || err != nil {
			t.Errorf("%s: got %q, %v", shell, got, err)
		}
	}
}

func TestScriptRefusesWhatItCannotQuote(t *testing.T) {
	if _, err := Script("cmd", map[string]string{"A": "x\ndel y"}); err == nil {
		t.Error("a batch file has no way to hold a newline")
	}
	if _, err := Script("sh", map[string]string{"A;rm": "x"}); err == nil {
		t.Error("a name cannot be quoted")
	}
}

func TestRealShellsGetEveryValueBack(t *testing.T) {
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune("ab é李😀’'\"\\$`(){};&|*~#!%\n\t")), 1, 12, -1)
	variables, want := map[string]string{}, ""
	var names []string
	for seed := range 300 {
		name := "V" + strings.Repeat("_", seed)
		variables[name], names = awkward.Example(seed), append(names, name)
		want += variables[name] + "\n"
	}
	for _, shell := range []string{"sh", "fish", "powershell"} {
		t.Run(shell, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			script, err := Script(shell, variables)
			if err != nil {
				t.Fatal(err)
			}
			if shell == "powershell" {
				t.Setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
				if shell = "pwsh"; strings.ContainsFunc(script, beyondASCII) {
					t.Error("a code page would garble the script")
				}
			}
			if got := rig.Run(t, shell, "-c", script+"printenv "+strings.Join(names, " ")); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestEscape(t *testing.T) {
	if got := Escape("é\x1b[0m\r\u009b\u202e✓"); got != `é\x1b[0m\r\u009b\u202e✓` {
		t.Errorf("got %s", got)
	}
}
