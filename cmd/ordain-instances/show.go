package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

func newShowCommand() *cobra.Command {
	var isJSON bool
	cmd := newStoreCommand("show STORE MACHINE ID", "Show an instance's state, values, timers and failures", 3, 3,
		func(cmd *cobra.Command, backend durable.Backend, args []string) error {
			record, err := backend.GetRecord(cmd.Context(), args[0], args[1])
			if err != nil {
				return wrapInstanceError(args, err)
			}
			if !isJSON {
				return writeDetails(cmd.OutOrStdout(), &record)
			}
			return json.MarshalEncode(jsontext.NewEncoder(cmd.OutOrStdout(), jsontext.WithIndent("  ")), record)
		})
	cmd.Flags().BoolVar(&isJSON, "json", false, "write JSON")
	return cmd
}

// snapshot has the keys of a stored snapshot that are shown.
type snapshot struct {
	States []string                  `json:"states"`
	Params map[string]jsontext.Value `json:"params"`
	Vars   map[string]jsontext.Value `json:"vars"`
	Timers map[string]string         `json:"timers"`
	Tasks  map[string]machine.TaskID `json:"tasks"`
}

func readSnapshot(record *durable.Record) (s snapshot) {
	_ = json.Unmarshal(record.Snapshot, &s) // the keys of a later version that differ are not shown
	return s
}

func writeDetails(w io.Writer, record *durable.Record) error {
	table, s := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), readSnapshot(record)
	fmt.Fprintf(table, "%s\t%s\nstate\t%s\nversion\t%s\ncreated\t%s\nupdated\t%s\npending actions\t%d\n", record.Machine, quoteIfNeeded(record.ID),
		formatState(record), record.Version, formatTime(record.CreatedAt), formatTime(record.UpdatedAt), record.PendingActionCount)
	formatValue := func(value jsontext.Value) string { return quoteIfNeeded(string(value)) }
	writeRows(table, "param", s.Params, formatValue)
	writeRows(table, "var", s.Vars, formatValue)
	writeRows(table, "timer", s.Timers, quoteIfNeeded)
	writeRows(table, "task", s.Tasks, func(id machine.TaskID) string {
		if id == 0 {
			return "finished"
		}
		return "running"
	})
	for _, failure := range record.Failures {
		label := "failing " + describeFailure(failure)
		for line := range strings.SplitSeq(strings.TrimSpace(failure.Error), "\n") {
			fmt.Fprintf(table, "%s\t%s\n", label, quoteIfNeeded(strings.ReplaceAll(line, "\t", "  ")))
			label = ""
		}
	}
	return table.Flush()
}

func writeRows[T any](w io.Writer, kind string, values map[string]T, format func(T) string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(w, "%s %s\t%s\n", kind, name, format(values[name]))
	}
}

func describeFailure(failure durable.Failure) string {
	return fmt.Sprintf("%s (attempt %d)", strings.TrimSpace(string(failure.Kind)+" "+failure.Name), failure.AttemptCount)
}

func formatState(record *durable.Record) string {
	return machine.Step{State: record.State, States: readSnapshot(record).States}.FormatState()
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}

// quoteIfNeeded keeps stored text from controlling the terminal or breaking a table.
func quoteIfNeeded(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
