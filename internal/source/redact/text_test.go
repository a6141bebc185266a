package redact

import (
	"net/url"
	"testing"
)

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"url: https://al:pw@host/a.zip?v=1&token=abc, sha256: 12": "url: https://*****@host/a.zip?v=1&token=***, sha256: 12",
		`"https://TOKEN@host/x" and 'http://é:p/w@host'`:          `"https://*****@host/x" and 'http://*****@host'`,
		"al:p@w@host/x cannot be read":                            "******@host/x cannot be read",
		"host/x?sig=abc.":                                         "host/x?sig=***.",
		"https://host/t/ab-0123456789-0123456789/c":               "https://host/t/************************/c",
	} {
		if got := Mask(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTokensAreLeftOutAndPutBack(t *testing.T) {
	for given, want := range map[string]string{
		"https://host/t/secret/idx/index.json":        "https://host/idx/index.json",
		"https://al:pw@host/conda/t/Tk-12/idx/?v=1":   "https://host/conda/idx/?v=1",
		"https://host/pool/t/tomography/tomo-1.0.zip": "https://host/pool/t/tomography/tomo-1.0.zip",
		"https://host/t/tomo-1.0.zip":                 "https://host/t/tomo-1.0.zip",
	} {
		if got := URL(given); got != want || (Mask(given) == given) != (want == given) {
			t.Errorf("%s is stored as %s and shown as %s", given, got, Mask(given))
		}
		stored, _ := url.Parse(want)
		original, _ := url.Parse(given)
		if Restore(stored, original); stored.String() != given {
			t.Errorf("%s came back as %s", given, stored)
		}
	}
}

func TestOutputHidesSecretVariables(t *testing.T) {
	variables := []string{"HF_TOKEN=hf_abcdef", "AWS_SECRET_ACCESS_KEY=k3y/k3y", "DESKTOP_SESSION=ubuntu", "PWD=projects", "USE_TOKEN=1"}
	if got := Output("hf_abcdef and k3y/k3y fail on ubuntu 1 in projects", variables); got != "********* and ******* fail on ubuntu 1 in projects" {
		t.Errorf("got %s", got)
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"https://host:8080/pkg@1.0/a.zip?v=2", "http://json-schema.org/draft-07/schema#", "ask for lib@>=1.2, as in NAME@VERSION",
		"PATH=/bin:/opt/python@3.12/bin", `C:\Users\al@corp\x`, "Did you mean this? key=value", "/tmp/a:b@c",
	} {
		if got := Masker([]string{text})(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestTypedLoginsAreMaskedAnywhere(t *testing.T) {
	mask := Masker([]string{"--index=al:P w@host/x", `https://bo:"q"@host`})
	if got := mask(`/data/al:P w@host/x, "al:p w@host", "bo:\"q\"@host"`); got != `/data/******@host/x, "******@host", "******@host"` {
		t.Errorf("got %s", got)
	}
}
