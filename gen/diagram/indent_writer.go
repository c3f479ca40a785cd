package diagram

import (
	"bytes"
	"fmt"
)

type indentWriter struct{ bytes.Buffer }

func (w *indentWriter) writeLine(depth int, format string, args ...any) {
	for range depth {
		w.WriteString("  ")
	}
	fmt.Fprintf(w, format, args...)
	w.WriteByte('\n')
}
