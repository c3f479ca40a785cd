package core

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// A DurableConfig has what a generated NewDurable adds to a [Definition].
type DurableConfig[S, E Index, F, D any] struct {
	Version         string
	EarlierVersions []string
	HasGuards       bool
	// LacksHooks is set if the spec has hooks and the caller passed nil.
	LacksHooks bool
	// Options has those that apply to every instance.
	Options   Value[D]
	NewDriver func() *DurableDriver[S, E, F, D]
}

// A DurableClient implements the methods of a generated Durable.
type DurableClient[S, E Index, F, D any] struct {
	program    durableProgram[S, E, F, D]
	backend    durable.Backend
	store      durable.Store
	lacksHooks bool
}

// Open connects the client to a backend. It must be called first.
func (c *DurableClient[S, E, F, D]) Open(ctx context.Context, backend durable.Backend, definition *Definition[S, E, F, D], config DurableConfig[S, E, F, D]) (err error) {
	options := config.Options.settings
	switch {
	case config.LacksHooks && config.HasGuards:
		err = errors.New("hooks is nil, and steps need it for their guards")
	case options.setParams != nil:
		err = fmt.Errorf("the param %s belongs to one instance; pass its option to CreateInstance", options.setParams[0])
	default:
		err = options.checkDurable()
	}
	if err != nil {
		return definition.wrapStepError(err)
	}
	// These durations are not stored, and an instance's own take precedence.
	for timer, duration := range maps.Clone(options.durations) {
		options.SetDurationFunc(timer, func(*D) time.Duration { return duration })
	}
	c.program.info = durable.ProgramInfo{
		Machine: definition.Chart.Name, Version: config.Version, EarlierVersions: config.EarlierVersions, Logger: cmp.Or(options.logger, slog.Default()),
	}
	c.program.definition, c.program.settings, c.program.drivers.New = definition, options, func() any { return config.NewDriver() }
	c.backend, c.lacksHooks = backend, config.LacksHooks
	if c.store, err = backend.OpenStore(ctx, &c.program); err != nil {
		return definition.wrapStepError(err)
	}
	return nil
}

func (s *Settings[D]) checkDurable() error {
	switch {
	case s.observers != nil:
		return errors.New("WithObserver applies to a Machine; read a durable instance's steps with WriteTrace")
	case s.hasSlowHookThreshold:
		return errors.New("WithSlowHookThreshold applies to a Machine; a durable hook may block")
	case s.id != "":
		return errors.New("WithID applies to a Machine; a durable instance has the ID that CreateInstance is given")
	}
	return nil
}

// checkID refuses text that some backend could not store unchanged.
func checkID(kind, text string) error {
	var reason string
	switch {
	case text == "":
		reason = "is empty"
	case len(text) > durable.MaxIDLength:
		reason = fmt.Sprintf("has %d bytes, expected at most %d", len(text), durable.MaxIDLength)
	case !utf8.ValidString(text):
		reason = "is not valid UTF-8"
	case strings.Contains(text, "\x00"):
		reason = "contains NUL"
	default:
		return nil
	}
	return fmt.Errorf("%w: the %s %s", durable.ErrInvalidID, kind, reason)
}

// callForInstance calls run if id is valid, and adds the machine's name and id to an error.
func (c *DurableClient[S, E, F, D]) callForInstance(id string, run func() error) error {
	err := checkID("instance ID", id)
	if err == nil {
		err = run()
	}
	if _, isRefusal := err.(*machine.RefusedError); err == nil || isRefusal { //nolint:errorlint // as a Machine returns it
		return err
	}
	return fmt.Errorf("%s %.80q: %w", c.program.info.Machine, id, err)
}

func (c *DurableClient[S, E, F, D]) apply(ctx context.Context, id string, encode func() (durable.Input, error)) error {
	return c.callForInstance(id, func() error {
		if ctx.Value(stepKey{}) != nil {
			return fmt.Errorf("a guard cannot run a step: %w", machine.ErrReentrant)
		}
		key, hasKey := durable.GetIdempotencyKey(ctx)
		if hasKey {
			if err := checkID("idempotency key", key); err != nil {
				return err
			}
		}
		input, err := encode()
		if err != nil {
			return err
		}
		return c.store.Apply(ctx, id, input, key)
	})
}

// CreateInstance commits the start step. options has the params and durations that the caller set.
func (c *DurableClient[S, E, F, D]) CreateInstance(ctx context.Context, id string, options Value[D]) error {
	return c.apply(ctx, id, func() (input durable.Input, err error) {
		definition, settings := c.program.definition, options.settings
		if len(settings.durationFuncs) > 0 || settings.logger != nil {
			return input, errors.New("a duration function or a logger cannot be stored; pass its option to NewDurable")
		}
		if err := settings.checkDurable(); err != nil {
			return input, err
		}
		stored := storedOptions{Durations: settings.formatDurations(definition.Chart)}
		setParams := slices.DeleteFunc(definition.BindParams(&options.Data), func(b Binding) bool { return !settings.isParamSet(b.name) })
		if stored.Params, err = encodeValues("param", setParams); err != nil {
			return input, err
		}
		input.IsCreate = true
		input.Values, err = json.Marshal(stored, json.Deterministic(true))
		return input, err
	})
}

// Fire commits the step for an event.
func (c *DurableClient[S, E, F, D]) Fire(ctx context.Context, id string, event E, fields F) error {
	return c.apply(ctx, id, func() (durable.Input, error) { return c.program.encodeEvent(event, &fields) })
}

// GetInstance loads an instance into value and record. A live one of an earlier version is shown as its upgrade will leave it.
func (c *DurableClient[S, E, F, D]) GetInstance(ctx context.Context, id string, value *Value[D], record *durable.Record) error {
	return c.callForInstance(id, func() (err error) {
		if *record, err = c.backend.GetRecord(ctx, c.program.info.Machine, id); err != nil {
			return err
		}
		return c.program.withInstance(ctx, id, record.InstanceData, time.Now(), func(driver *DurableDriver[S, E, F, D], _ []machine.TaskID) error {
			*value = Value[D]{Data: driver.transaction.frame.Data, started: true}
			return nil
		})
	})
}

// ListInstances returns a page of the instances in which state is active, under any of its names.
func (c *DurableClient[S, E, F, D]) ListInstances(ctx context.Context, state S, page durable.Page) (durable.Listing, error) {
	states := c.program.definition.Chart.States
	if int(state) >= len(states) {
		return durable.Listing{}, c.program.definition.wrapStepError(fmt.Errorf("state is %d, expected 0 to %d", state, len(states)-1))
	}
	names := append([]string{states[state].Name}, states[state].FormerNames...)
	return c.backend.ListRecords(ctx, durable.Query{Machine: c.program.info.Machine, States: names, Page: page})
}

// ListFailing returns a page of the instances that have a [durable.Failure].
func (c *DurableClient[S, E, F, D]) ListFailing(ctx context.Context, page durable.Page) (durable.Listing, error) {
	return c.backend.ListRecords(ctx, durable.Query{Machine: c.program.info.Machine, IsFailing: true, Page: page})
}

// WriteTrace writes the steps that an instance has taken under its current version.
func (c *DurableClient[S, E, F, D]) WriteTrace(ctx context.Context, w io.Writer, id string) error {
	return c.callForInstance(id, func() error { return c.backend.WriteTrace(ctx, w, c.program.info.Machine, id, "") })
}

// PurgeEnded is [durable.Backend.PurgeEnded] for this machine.
func (c *DurableClient[S, E, F, D]) PurgeEnded(ctx context.Context, before time.Time) (int, error) {
	return c.backend.PurgeEnded(ctx, c.program.info.Machine, before)
}

// RunWorker is [durable.Store.RunWorker]. It also logs its error, since it is often called in a go statement.
func (c *DurableClient[S, E, F, D]) RunWorker(ctx context.Context, options []durable.WorkerOption) error {
	err := errors.New("hooks is nil, and a worker needs it for actions and tasks")
	if !c.lacksHooks {
		err = c.store.RunWorker(ctx, durable.NewWorkerConfig(options...))
	}
	if err == nil {
		return nil
	}
	if !errors.Is(err, durable.ErrClosed) {
		c.program.info.Logger.ErrorContext(ctx, "worker failed", "machine", c.program.info.Machine, "error", err)
	}
	return c.program.definition.wrapStepError(err)
}
