package diagram

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/ordain-go/ordain/spec"
)

// ErrNoGraphviz reports that the dot program is not on PATH.
var ErrNoGraphviz = errors.New("SVG output requires Graphviz's dot on PATH; install it with " +
	"`apt install graphviz`, `brew install graphviz` or `winget install graphviz`")

// SVG renders the diagram with Graphviz's dot, which is killed if ctx is cancelled. The
// result is one svg element, suitable for a file or for embedding in HTML.
func SVG(ctx context.Context, s *spec.Spec, options Options) ([]byte, error) {
	return runDot(ctx, (&dotWriter{hasSelectors: true}).renderMachine(s, options))
}

func runDot(ctx context.Context, source []byte) ([]byte, error) {
	var stderr bytes.Buffer
	dot := exec.CommandContext(ctx, "dot", "-Tsvg")
	dot.Stdin, dot.Stderr = bytes.NewReader(addLabelBackgrounds(source)), &stderr
	dot.WaitDelay = time.Second // a wrapper script's child process may keep the pipes open
	out, err := dot.Output()
	switch {
	case err == nil:
		return sanitizeSVG(separateLabels(out))
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoGraphviz
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case stderr.Len() > 0:
		err = fmt.Errorf("%w: %.500s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil, fmt.Errorf("dot: %w", err)
}

// sanitizeSVG removes the prolog, the links, and the comments and tooltips that contain
// DOT node ids. String matching is safe because dot escapes < and " in text.
func sanitizeSVG(out []byte) ([]byte, error) {
	start := bytes.Index(out, []byte("<svg"))
	if start < 0 {
		return nil, errors.New("dot: its output is not SVG")
	}
	var svg []byte
	for line := range bytes.Lines(out[start:]) {
		line = removeDelimited(line, "<!--", "-->")
		line = removeDelimited(line, "<title>", "</title>")
		line = removeDelimited(line, "<a ", ">")
		line = bytes.Replace(line, []byte("</a>"), nil, 1)
		line = bytes.ReplaceAll(line, []byte("&#45;"), []byte("-"))
		line = bytes.Replace(line, []byte(`id="a_rule-`), []byte(`id="rule-`), 1)
		if len(bytes.TrimSpace(line)) > 0 {
			svg = append(svg, line...)
		}
	}
	return svg, nil
}

func removeDelimited(line []byte, opening, closing string) []byte {
	before, rest, _ := bytes.Cut(line, []byte(opening))
	if _, after, found := bytes.Cut(rest, []byte(closing)); found {
		return append(bytes.Clone(before), after...)
	}
	return line
}
