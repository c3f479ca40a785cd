package claude

import (
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
)

type cacheControl = anthropic.CacheControlEphemeralParam

// selectCacheBreakpoints returns the CacheControl fields that enable prompt caching by default.
// They are on blocks, because Bedrock and Vertex AI reject the top-level field.
//
// One ends the prefix that all runs share. The last two user messages are the end of this
// request and of the previous one, whose cache entry the API finds only within 20 blocks of a breakpoint.
func selectCacheBreakpoints(params *anthropic.MessageNewParams, cacheableBlocks []anthropic.ContentBlockParamUnion) (breakpoints []*cacheControl) {
	if len(params.System) > 0 {
		breakpoints = append(breakpoints, &params.System[0].CacheControl)
	} else if len(params.Tools) > 0 {
		breakpoints = append(breakpoints, params.Tools[len(params.Tools)-1].GetCacheControl())
	}
	for _, block := range cacheableBlocks[max(len(cacheableBlocks)-2, 0):] {
		breakpoints = append(breakpoints, block.GetCacheControl())
	}
	return breakpoints
}

// applyCacheBreakpoints sets the breakpoints, unless the caller has disabled caching or set
// breakpoints of its own: the API limits their number, and the order of their TTLs.
func applyCacheBreakpoints(params *anthropic.MessageNewParams, breakpoints []*cacheControl) {
	if param.IsNull(params.CacheControl) {
		params.CacheControl = cacheControl{}
		return
	}
	if slices.ContainsFunc(listCacheControls(params), func(field *cacheControl) bool { return field != nil && !param.IsOmitted(*field) }) {
		return
	}
	for _, breakpoint := range breakpoints {
		*breakpoint = anthropic.NewCacheControlEphemeralParam()
	}
}

func listCacheControls(params *anthropic.MessageNewParams) []*cacheControl {
	fields := []*cacheControl{&params.CacheControl}
	for i := range params.System {
		fields = append(fields, &params.System[i].CacheControl)
	}
	for _, tool := range params.Tools {
		fields = append(fields, tool.GetCacheControl())
	}
	for _, message := range params.Messages {
		var blocks []anthropic.ContentBlockParamUnion
		if message.OfUser != nil {
			blocks = message.OfUser.Content
		} else if message.OfAssistant != nil {
			blocks = message.OfAssistant.Content
		}
		for _, block := range blocks {
			fields = append(fields, block.GetCacheControl())
		}
	}
	return fields
}
