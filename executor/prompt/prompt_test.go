package prompt_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/executor/prompt"
)

func Example() {
	review, err := prompt.New("Review {{file}} for {{ concern }}.")
	if err != nil {
		log.Fatal(err)
	}
	review = review.Bind("file", "{{concern}}.go")
	fmt.Println(review.Bind("concern", "races").Build())
	_, err = review.Build()
	fmt.Println(err)
	// Output:
	// Review {{concern}}.go for races. <nil>
	// prompt: {{concern}} is not bound
}

func buildPrompt(template string, namesAndValues ...string) (string, error) {
	p, err := prompt.New(template)
	if err != nil {
		return "", err
	}
	for i := 0; i < len(namesAndValues); i += 2 {
		p = p.Bind(namesAndValues[i], namesAndValues[i+1])
	}
	return p.Build()
}

func TestBuild(t *testing.T) {
	for template, expected := range map[string]string{
		"{{größe-1}}":                "x",
		"{{größe-1}}{{\tgröße-1 }}":  "xx",
		`{"a":{"b":{{größe-1}}}} }}`: `{"a":{"b":x}} }}`,
		"\xff{ {{größe-1}}\r\n":      "\xff{ x\r\n",
	} {
		if actual, err := buildPrompt(template, "größe-1", "replaced", "größe-1", "x"); actual != expected || err != nil {
			t.Errorf("%q: got %q, %v, expected %q", template, actual, err, expected)
		}
	}
}

func TestErrors(t *testing.T) {
	for template, expected := range map[string]string{
		"{{a}} {{b}}":      "{{b}} is not bound",
		"no placeholder":   `"a" is bound, but is not in the template`,
		"{{a}}\n\n{{a":     `line 3: "{{a" is not a {{name}} placeholder`,
		"{{}}":             `line 1: "{{}}" is not`,
		"{{1a}}":           `"{{1a}}" is not`,
		"{{a b}}":          `"{{a b}}" is not`,
		"{{.Field}} {{a}}": `"{{.Field}} {{a}}" is not`,
	} {
		if actual, err := buildPrompt(template, "a", ""); actual != "" || err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %q, %v, expected %q", template, actual, err, expected)
		}
	}
}

func TestBindDoesNotModifyReceiver(t *testing.T) {
	base, err := prompt.New("{{a}}")
	if err != nil {
		t.Fatal(err)
	}
	first := base.Bind("a", "first")
	first.Bind("a", "second")
	if actual, _ := first.Build(); actual != "first" {
		t.Errorf("got %q", actual)
	}
	if actual, err := base.Build(); err == nil {
		t.Errorf("the unbound prompt built %q", actual)
	}
}

func TestBoundValuesAreNotExpanded(t *testing.T) {
	fragments := rapid.SliceOf(rapid.SampledFrom([]string{"{{a}}", "{{b}}", "{{", "}}", "{", "a", "b", "$1", "%s", "\n", "\xff"}))
	rapid.Check(t, func(t *rapid.T) {
		a, b := strings.Join(fragments.Draw(t, "a"), ""), strings.Join(fragments.Draw(t, "b"), "")
		if actual, err := buildPrompt("{{a}}{{b}}, {{a}}", "a", a, "b", b); actual != a+b+", "+a || err != nil {
			t.Fatalf("got %q, %v", actual, err)
		}
	})
}
