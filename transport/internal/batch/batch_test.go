package batch_test

import (
	"testing"

	"github.com/ordain-go/ordain/transport/internal/batch"
)

func TestFormatCommandLine(t *testing.T) {
	for arg, quoted := range map[string]string{
		`@scope/name`:       `@scope/name`,
		`C:\dir\`:           `C:\dir\`,
		``:                  `""`,
		`C:\my dir\`:        `"C:\my dir\\"`,
		`http://h/?a=1&b=2`: `"http://h/?a=1&b=2"`,
		`{"a":"b|c"}`:       `"{""a"":""b|c""}"`,
		`a\"b`:              `"a\\""b"`,
		`%PATH%`:            `"%%cd:~,%PATH%%cd:~,%"`,
		`^1.0!`:             `"^1.0!"`,
	} {
		expected := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npx.cmd" ` + quoted + `"`
		if actual, err := batch.FormatCommandLine(`C:\Program Files\npx.cmd`, []string{arg}); actual != expected || err != nil {
			t.Errorf("%s: command line is %s, %v; expected %s", arg, actual, err, expected)
		}
	}
	if _, err := batch.FormatCommandLine("npx.cmd", []string{"a\nb"}); err == nil {
		t.Error("an argument with a line break was accepted")
	}
}
