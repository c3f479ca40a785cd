package main

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/segment"
)

const maxScriptSize = 16 << 20

func newSplitCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "split [FILE]",
		Short: "Show the segments of a Bash script",
		Long: `Split prints the segments that ordain sh would track for FILE, or with -c for the
script on standard input. If the script would run untracked, it prints why and
exits 1.`,
		Example: `  echo 'cd x && make; make test' | ordain split
  ordain split build.sh`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var path string
			if len(args) > 0 {
				if err := requireOperands("FILE")(cmd, args); err != nil {
					return err
				}
				path = args[0]
			}
			script, err := readShellScript(path, cmd.InOrStdin())
			if err != nil {
				return err
			}
			if problem := detectEncodingProblem(script); problem != "" {
				cmd.PrintErrln("note:", problem)
			}
			segments, untrackedReason := explainScript(path, script)
			if err := printSegments(cmd.OutOrStdout(), segments, untrackedReason, asJSON); err != nil || untrackedReason == nil {
				return err
			}
			return statusFailure
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

// readShellScript reads the file at path, or stdin if path is empty.
func readShellScript(path string, stdin io.Reader) (string, error) {
	input := stdin
	if path != "" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		input = file
	}
	script, err := io.ReadAll(io.LimitReader(input, maxScriptSize+1))
	if len(script) > maxScriptSize {
		return "", fmt.Errorf("%s is larger than %d MiB", cmp.Or(path, "the script"), maxScriptSize>>20)
	}
	return string(script), err
}

// detectEncodingProblem describes bytes that an editor adds and Bash does not skip.
// Split analyzes the bytes that Bash would read, so it does not skip them either.
func detectEncodingProblem(script string) string {
	switch {
	case strings.ContainsRune(script, 0):
		return "the script contains NUL bytes, as UTF-16 does, which Bash cannot read; save it as UTF-8 with LF line endings"
	case strings.HasPrefix(script, "\ufeff"):
		return "Bash reads the byte order mark as part of the first word; save the script without it, with LF line endings"
	case strings.Contains(script, "\r\n"):
		return "Bash reads the CR of each CRLF as part of a word; save the script with LF line endings"
	}
	return ""
}

func printSegments(w io.Writer, segments []segment.Segment, untrackedReason error, asJSON bool) error {
	var text strings.Builder
	result := struct {
		Tracked  bool              `json:"tracked"`
		Reason   string            `json:"reason,omitempty"`
		Segments []segment.Segment `json:"segments"`
	}{Tracked: untrackedReason == nil, Segments: segments}
	if untrackedReason != nil {
		result.Reason = untrackedReason.Error()
		fmt.Fprintln(&text, "untracked:", segment.FormatFirstLine(result.Reason))
	}
	if asJSON {
		return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), result)
	}
	for i, s := range segments {
		fmt.Fprintf(&text, "%3d  %s\n", i, segment.FormatFirstLine(s.Source))
	}
	_, err := io.WriteString(w, text.String())
	return err
}
