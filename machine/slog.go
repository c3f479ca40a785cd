package machine

import (
	"context"
	"log/slog"
)

// Slog returns an observer that logs each step: at level Info, or Warn if it was refused, or
// Error if it failed. It logs the end at level Info. A nil logger means [slog.Default].
func Slog(logger *slog.Logger) Observer {
	if logger == nil {
		logger = slog.Default()
	}
	return slogObserver{logger}
}

type slogObserver struct{ logger *slog.Logger }

func (o slogObserver) Observe(ctx context.Context, step Step) {
	level, message := slog.LevelInfo, "step"
	switch {
	case step.Error != "":
		level, message = slog.LevelError, "step failed"
	case step.Refused:
		level, message = slog.LevelWarn, "event refused"
	case step.IsStart():
		message = "started"
	}
	if o.logger.Enabled(ctx, level) {
		o.logger.LogAttrs(ctx, level, message, step.listAttrs()...)
	}
}

func (o slogObserver) ObserveEnd(ctx context.Context, end End) {
	if o.logger.Enabled(ctx, slog.LevelInfo) {
		attrs := Step{Machine: end.Machine, ID: end.ID, State: end.State, States: end.States}.listAttrs()
		o.logger.LogAttrs(ctx, slog.LevelInfo, "ended", append(attrs, slog.String("status", string(end.Status)))...)
	}
}

func (s Step) listAttrs() []slog.Attr {
	var attrs []slog.Attr
	addText := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	addText("machine", s.Machine)
	addText("id", s.ID)
	addText("event", s.Event)
	attrs = append(attrs, s.Params.formatGroup("params"), s.With.formatGroup("with"))
	for _, answer := range s.Guards {
		attrs = append(attrs, slog.GroupAttrs("guards", slog.Bool(answer.Guard, answer.Value)))
	}
	addText("reason", string(s.Reason))
	if len(s.Actions) > 0 {
		attrs = append(attrs, slog.Any("actions", s.Calls()))
	}
	attrs = append(attrs, s.Vars.formatGroup("vars"))
	if s.PreviousState != s.State {
		addText("previous_state", s.PreviousState)
	}
	addText("state", s.State)
	if len(s.States) > 0 {
		attrs = append(attrs, slog.Any("states", s.States))
	}
	addText("error", s.Error)
	if s.Duration > 0 {
		attrs = append(attrs, slog.Duration("duration", s.Duration))
	}
	return attrs
}

// formatGroup returns the fields as a group, which handlers leave out when it is empty.
func (f Fields) formatGroup(key string) slog.Attr {
	attrs := make([]slog.Attr, len(f))
	for i, field := range f {
		switch v := field.Value; v.Kind {
		case BoolKind:
			attrs[i] = slog.Bool(field.Name, v.Int != 0)
		case EnumKind:
			attrs[i] = slog.String(field.Name, v.Name)
		case IntKind:
			attrs[i] = slog.Int(field.Name, v.Int)
		}
	}
	return slog.GroupAttrs(key, attrs...)
}
