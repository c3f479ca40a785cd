package telemetry

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// A Recorder writes the metrics of runs against one model. A nil one writes nothing.
type Recorder struct {
	tokens      metric.Int64Histogram
	duration    metric.Float64Histogram
	submissions metric.Int64Counter

	provider, model string
	labels          map[string]string

	// These are built for the first measurement that an SDK processes.
	buildOnce           sync.Once
	chat, input, output []metric.RecordOption
}

var (
	tokenOptions = []metric.Int64HistogramOption{
		metric.WithUnit("{token}"), metric.WithDescription("Tokens in a request or reply."), metric.WithExplicitBucketBoundaries(computeBucketBounds(1, 4)...),
	}
	durationOptions = []metric.Float64HistogramOption{
		metric.WithUnit("s"), metric.WithDescription("Time that a request to a model took."), metric.WithExplicitBucketBoundaries(computeBucketBounds(0.01, 2)...),
	}
	submissionOptions = []metric.Int64CounterOption{metric.WithUnit("{submission}"), metric.WithDescription("Submissions that were validated.")}
)

// NewRecorder returns a recorder whose measurements carry labels. A nil meters means the global provider.
func NewRecorder(meters metric.MeterProvider, provider, model string, labels map[string]string) *Recorder {
	if meters == nil {
		meters = otel.GetMeterProvider()
	}
	r, meter := &Recorder{provider: provider, model: model, labels: maps.Clone(labels)}, meters.Meter(instrumentationScope)
	var errs [3]error
	r.tokens, errs[0] = meter.Int64Histogram("gen_ai.client.token.usage", tokenOptions...)
	r.duration, errs[1] = meter.Float64Histogram("gen_ai.client.operation.duration", durationOptions...)
	r.submissions, errs[2] = meter.Int64Counter("ordain.executor.submissions", submissionOptions...)
	if err := errors.Join(errs[:]...); err != nil {
		otel.Handle(err)
	}
	return r
}

func (r *Recorder) buildReplyOptions() {
	chat := operationName.String("chat")
	r.chat = []metric.RecordOption{r.withAttributes(chat)}
	r.input = []metric.RecordOption{r.withAttributes(chat, tokenType.String("input"))}
	r.output = []metric.RecordOption{r.withAttributes(chat, tokenType.String("output"))}
}

// computeBucketBounds returns the fourteen bucket boundaries that the conventions recommend.
func computeBucketBounds(first, factor float64) []float64 {
	bounds := []float64{first}
	for len(bounds) < 14 {
		bounds = append(bounds, factor*bounds[len(bounds)-1])
	}
	return bounds
}

// withAttributes puts the labels first, so that one cannot replace an attribute of the conventions.
func (r *Recorder) withAttributes(attributes ...attribute.KeyValue) metric.MeasurementOption {
	common := append(buildLabelAttributes(r.labels), providerName.String(r.provider), requestModel.String(r.model))
	return metric.WithAttributeSet(attribute.NewSet(append(common, attributes...)...))
}

// RecordReply records a request that the model answered. If both counts are zero, no usage is recorded.
func (r *Recorder) RecordReply(ctx context.Context, elapsed time.Duration, inputTokens, outputTokens int64) {
	if r == nil || !r.duration.Enabled(ctx) && !r.tokens.Enabled(ctx) {
		return
	}
	r.buildOnce.Do(r.buildReplyOptions)
	r.duration.Record(ctx, elapsed.Seconds(), r.chat...)
	if inputTokens > 0 || outputTokens > 0 {
		r.tokens.Record(ctx, inputTokens, r.input...)
		r.tokens.Record(ctx, outputTokens, r.output...)
	}
}

// RecordFailure records a request that failed.
func (r *Recorder) RecordFailure(ctx context.Context, elapsed time.Duration, err error) {
	if r != nil {
		r.duration.Record(ctx, elapsed.Seconds(), r.withAttributes(operationName.String("chat"), errorType.String(getErrorType(err))))
	}
}

// RecordSubmission records the validators' verdict.
func (r *Recorder) RecordSubmission(ctx context.Context, accepted bool) {
	if r != nil && r.submissions.Enabled(ctx) {
		r.submissions.Add(ctx, 1, r.withAttributes(attribute.Bool("ordain.submission.accepted", accepted)))
	}
}
