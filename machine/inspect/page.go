package inspect

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine"
)

//go:embed page.html
var pageSource string

var getTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"formatAge": formatAge, "formatTime": formatTime, "join": strings.Join, "listStepRows": listStepRows,
		"withTime": func(now time.Time, summary machine.Summary) timedSummary { return timedSummary{now, summary} },
	}).Parse(pageSource))
})

type listPage struct {
	List
	Filter   filter
	Statuses []string
}

// A timedSummary has what the templates that both pages share need for ages.
type timedSummary struct {
	Time time.Time
	machine.Summary
}

type stepRow struct {
	// Number counts from 0, as in `ordain view`.
	Number int
	// IsSummary is set for the step that stands for the discarded ones.
	IsSummary bool
	machine.Step
}

// listStepRows returns the recent steps, latest first.
func listStepRows(detail Detail) (rows []stepRow) {
	for index, step := range slices.Backward(detail.Recent) {
		number := detail.StepCount - 1 - len(rows)
		rows = append(rows, stepRow{number, index == 0 && number > 0, step})
	}
	return rows
}

// formatAge returns the time from start to end, to two or three digits.
func formatAge(start, end time.Time) string {
	const day = 24 * time.Hour
	switch age := end.Sub(start); {
	case age < 0:
		return "-" + formatAge(end, start)
	case age < time.Second:
		return fmt.Sprintf("%d ms", age.Milliseconds())
	case age < time.Minute:
		return fmt.Sprintf("%.1f s", age.Truncate(time.Second/10).Seconds())
	case age < time.Hour:
		return fmt.Sprintf("%d min %d s", age/time.Minute, age%time.Minute/time.Second)
	case age < day:
		return fmt.Sprintf("%d h %d min", age/time.Hour, age%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%d d %d h", age/day, age%day/time.Hour)
	}
}

func formatTime(t time.Time) string { return t.Format("2006-01-02 15:04:05.000") }

func writePage[T listPage | Detail](w http.ResponseWriter, name string, data T) {
	var html bytes.Buffer
	if err := getTemplates().ExecuteTemplate(&html, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = html.WriteTo(w) // it fails only if the client has gone
}
