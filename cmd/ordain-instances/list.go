package main

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"iter"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/machine/durable"
)

func newListCommand() *cobra.Command {
	var query durable.Query
	var limit int
	var isJSON bool
	cmd := newStoreCommand("list STORE [MACHINE]", "List instances", 1, 2, func(cmd *cobra.Command, backend durable.Backend, args []string) error {
		machines, err := backend.ListMachines(cmd.Context())
		if err != nil {
			return err
		}
		if len(args) > 0 {
			if !slices.Contains(machines, args[0]) {
				return fmt.Errorf("the store has no instance of the machine %q; its machines are: %s", args[0], cmp.Or(strings.Join(machines, ", "), "none"))
			}
			machines = args
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		if !isJSON {
			fmt.Fprintln(table, "MACHINE\tID\tSTATE\tUPDATED\tNEXT TIMER\tPENDING\tFAILURE")
		}
		count := 0
		for record, err := range iterateRecords(cmd.Context(), backend, machines, query) {
			if err != nil {
				return err
			}
			if count++; limit > 0 && count > limit {
				defer fmt.Fprintf(cmd.ErrOrStderr(), "stopped after %d instances; --limit 0 lists all\n", limit)
				break
			}
			if isJSON {
				line, _ := json.Marshal(record) // a stored snapshot is JSON
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", line)
			} else if fmt.Fprintln(table, formatRow(&record)); count%tableBlockSize == 0 {
				err = table.Flush()
			}
			if err != nil {
				return err
			}
		}
		return table.Flush()
	})
	flags := cmd.Flags()
	flags.StringSliceVar(&query.States, "state", nil, "list those in which this `STATE`, or any of several, is active")
	flags.BoolVar(&query.IsFailing, "failing", false, "list those with an action, a task, a timer or an upgrade that fails")
	flags.IntVar(&limit, "limit", 100, "list at most `N` instances, or all if it is 0")
	flags.BoolVar(&isJSON, "json", false, "write each instance as a line of JSON, with its snapshot")
	return cmd
}

// tableBlockSize is the most rows that are held in memory to be aligned.
const tableBlockSize = 1000

func iterateRecords(ctx context.Context, backend durable.Backend, machines []string, query durable.Query) iter.Seq2[durable.Record, error] {
	return func(yield func(durable.Record, error) bool) {
		for _, query.Machine = range machines {
			for hasMore := true; hasMore; hasMore = query.Cursor != "" {
				listing, err := backend.ListRecords(ctx, query)
				if err != nil {
					yield(durable.Record{}, err)
					return
				}
				for _, record := range listing.Records {
					if !yield(record, nil) {
						return
					}
				}
				query.Cursor = listing.NextCursor
			}
		}
	}
}

func formatRow(record *durable.Record) string {
	failure := "-"
	if len(record.Failures) > 0 {
		firstLine, _, _ := strings.Cut(record.Failures[0].Error, "\n")
		failure = fmt.Sprintf("%s: %.80s", describeFailure(record.Failures[0]), quoteIfNeeded(firstLine))
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%d\t%s", record.Machine, quoteIfNeeded(record.ID), formatState(record),
		formatTime(record.UpdatedAt), formatTime(record.Deadline), record.PendingActionCount, failure)
}
