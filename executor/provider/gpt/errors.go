package gpt

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/failure"
)

// A bodyError is an error object in a response with status 200.
type bodyError struct{ gjson.Result }

func (bodyError) Error() string { return "the response has an error object" }

var (
	contentFilterPattern = regexp.MustCompile(`^content_filter$|^invalid_prompt$|_policy(_violation)?$`)
	transientPattern     = regexp.MustCompile(`server_error|rate_limit|overloaded|timeout|unavailable`)
)

// convertError returns the error for [executor.Model.Generate], or a refusal if a content filter rejected the request.
func convertError(ctx context.Context, err error, response *http.Response) (executor.Reply, error) {
	request := failure.Request{Err: err, Response: response}
	apiErr, isAPIError := errors.AsType[*openai.Error](err)
	if object, ok := errors.AsType[bodyError](err); ok {
		apiErr, isAPIError = &openai.Error{StatusCode: response.StatusCode, Request: response.Request, Response: response}, true
		if !object.IsObject() || apiErr.UnmarshalJSON([]byte(object.Raw)) != nil {
			apiErr.Message = object.String()
		}
		request.Err, request.Retryability = apiErr, classifyBodyError(apiErr)
	}
	if isAPIError {
		if contentFilterPattern.MatchString(apiErr.Code) {
			return executor.Reply{Stop: executor.StopRefused, Reason: apiErr.Code}, nil
		}
		request.Codes, request.Details, request.Message = []string{apiErr.Type, apiErr.Code}, []string{apiErr.Param}, cmp.Or(apiErr.Message, apiErr.RawJSON())
	}
	return executor.Reply{}, request.BuildError(ctx)
}

// classifyBodyError classifies by code, which gateways set to the upstream HTTP status. An error with no code is transient.
func classifyBodyError(apiErr *openai.Error) failure.Retryability {
	status, _ := strconv.Atoi(apiErr.Code) // 0 if the code is a name
	if codes := apiErr.Code + apiErr.Type; codes == "" || codes == finishReasonErrorCode || transientPattern.MatchString(codes) || failure.IsRetryableStatus(status) {
		return failure.Transient
	}
	return failure.Permanent
}
