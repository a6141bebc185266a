package redact

import "testing"

func TestNoPartOfAPathIsLeft(t *testing.T) {
	private := Identity{
		Paths:  []string{"DB_PASSWORD=x7", `say "hush"`, "postgres://al:pw@db/sales", "libgone.so", "driver/lib"},
		exists: func(path string) bool { return path == "/srv/Acme merger" },
	}
	for text, want := range map[string]string{
		"cannot open /data/Acme merger/plan/x: no file": "cannot open /NAME/NAME2/NAME3/x: no file",
		"in /data/Ann's big trial/Smith, J/a.cl now":    "in /NAME/NAME2/NAME3/NAME4 now",
		"/opt/python projects (old)/cure failed":        "/opt/NAME/NAME2 failed",
		`D:\Acme merger\plan\a.dll is bad`:              `D:\NAME\NAME2\a.dll is bad`,
		`no "/data/Acme merger" here`:                   `no "/NAME/NAME2" here`,
		"/srv/Acme merger is not a cache":               "/NAME/NAME2 is not a cache",
		"/srv/one is not /srv/two":                      "/NAME/NAME2 is not /NAME/NAME3",
		"/srv/libx.so needs an AMD/ATI card":            "/NAME/libx.so needs an AMD/ATI card",
		"a.icd names DB_PASSWORD=x7, or libgone.so":     "a.icd names NAME, or libgone.so",
		`names "say \"hush\""`:                          `names "NAME"`,
		"names postgres://al:pw@db/sales":               "names NAME//NAME2/NAME3",
		"the driver is in driver/lib":                   "the driver is in NAME/lib",
	} {
		got := text
		if Anonymize(&got, private, nil); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
