package gemini

import (
	"encoding/json/jsontext"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

// The SDK converts a request's numbers to float64, so the conversation and
// the schemas are inserted into the body afterwards, as these types.
type (
	content struct {
		Role string `json:"role"`
		// Each is a genai.Part, a callPart or JSON.
		Parts []any `json:"parts"`
	}
	callPart struct {
		Call functionCall `json:"functionCall"`
	}
	functionCall struct {
		Name string         `json:"name"`
		Args jsontext.Value `json:"args"`
	}
)

func (m *model) buildConfig(request *executor.Request) (*genai.GenerateContentConfig, error) {
	var c converter
	contents, err := wire.ConvertMessages(prepareImages(request.Messages, m.info.Name), c.convertMessage)
	if err != nil {
		return nil, err
	}
	functions, err := declareFunctions(request.Tools)
	if err != nil {
		return nil, err
	}
	config := &genai.GenerateContentConfig{}
	if !wire.IsBlank(request.System) {
		config.SystemInstruction = genai.NewContentFromText(request.System, genai.RoleUser)
	}
	for _, configure := range m.configure {
		configure(config)
	}
	disablePartialArguments(config)

	options := genai.HTTPOptions{Headers: http.Header{}}
	if config.HTTPOptions != nil {
		options = *config.HTTPOptions
	}
	userProvider := options.ExtrasRequestProvider
	options.RetryOptions = &genai.HTTPRetryOptions{Attempts: new(int32(1))}
	options.ExtrasRequestProvider = func(body map[string]any) map[string]any {
		if body["contents"] = contents; len(request.Tools) > 0 {
			body["tools"] = append(listElements(body["tools"]), functions)
		}
		if userProvider != nil {
			return userProvider(body)
		}
		return body
	}
	config.HTTPOptions = &options
	return config, nil
}

// disablePartialArguments has each call arrive whole, since partial arguments are float64s. The caller may share its ToolConfig.
func disablePartialArguments(config *genai.GenerateContentConfig) {
	if config.ToolConfig != nil && config.ToolConfig.FunctionCallingConfig != nil {
		config.ToolConfig = new(*config.ToolConfig)
		config.ToolConfig.FunctionCallingConfig = new(*config.ToolConfig.FunctionCallingConfig)
		config.ToolConfig.FunctionCallingConfig.StreamFunctionCallArguments = nil
	}
}

// listElements returns the elements of an array in the SDK's body.
func listElements(array any) (elements []any) {
	objects, _ := array.([]map[string]any)
	elements, _ = array.([]any)
	for _, object := range objects {
		elements = append(elements, object)
	}
	return elements[:len(elements):len(elements)]
}

func declareFunctions(tools []executor.Tool) (*genai.Tool, error) {
	var all genai.Tool
	for _, tool := range tools {
		schema, err := relaxRecursiveProperties(tool.Schema)
		if err != nil {
			return nil, fmt.Errorf("the schema of tool %q: %w", tool.Name, err)
		}
		declaration := &genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: schema}
		all.FunctionDeclarations = append(all.FunctionDeclarations, declaration)
	}
	return &all, nil
}

type converter struct {
	// providerCallIDs has the IDs in the previous reply's parts. A result has an ID only if its call has one.
	providerCallIDs map[string]bool
}

func (c *converter) convertMessage(m executor.Message) ([]content, error) {
	converted := content{Role: genai.RoleUser}
	switch m.Role {
	case executor.RoleUser:
		for _, part := range wire.ConvertContent(m.Text, m.Images, genai.NewPartFromText, convertImage) {
			converted.Parts = append(converted.Parts, part)
		}
	case executor.RoleTool:
		for _, result := range m.Results {
			converted.Parts = append(converted.Parts, c.convertResult(result))
		}
	default:
		parts, err := c.convertModelParts(m)
		if len(parts) == 0 {
			return nil, err // the API rejects content with no parts
		}
		converted = content{genai.RoleModel, parts}
	}
	return []content{converted}, nil
}

func (c *converter) convertModelParts(m executor.Message) (parts []any, err error) {
	c.providerCallIDs = map[string]bool{}
	if len(m.Native) > 0 {
		native, err := wire.SplitItems(m, func(part gjson.Result) bool { return part.Get("functionCall").IsObject() }, "functionCall.id")
		for _, part := range native {
			parts = append(parts, part)
			c.providerCallIDs[gjson.GetBytes(part, "functionCall.id").Str] = true
		}
		return parts, err
	}
	if !wire.IsBlank(m.Text) {
		parts = append(parts, genai.NewPartFromText(m.Text))
	}
	for _, call := range m.Calls {
		parts = append(parts, callPart{functionCall{call.Name, wire.NormalizeArguments(call.Args)}})
	}
	return parts, nil
}

func convertImage(image executor.Image) *genai.Part {
	return genai.NewPartFromBytes(image.Data, image.MediaType)
}

func (c *converter) convertResult(result executor.ToolResult) *genai.Part {
	key := "output"
	if result.IsError {
		key = "error"
	}
	part := genai.NewPartFromFunctionResponse(result.Name, map[string]any{key: wire.GetResultText(result)})
	for _, image := range result.Images {
		part.FunctionResponse.Parts = append(part.FunctionResponse.Parts, genai.NewFunctionResponsePartFromBytes(image.Data, image.MediaType))
	}
	if c.providerCallIDs[result.ID] {
		part.FunctionResponse.ID = result.ID
	}
	return part
}
