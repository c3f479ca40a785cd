package claude

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // for image.DecodeConfig, as are the next three
	_ "image/jpeg"
	_ "image/png"

	"github.com/anthropics/anthropic-sdk-go/v2"
	_ "golang.org/x/image/webp"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

// prepareImages omits the images that the API would reject, and moves those of failed calls, whose results must be text.
func prepareImages(messages []executor.Message) []executor.Message {
	const maxEncodedSize = 5 << 20
	maxSide := 8000
	if wire.CountImages(messages) > 20 {
		maxSide = 2000
	}
	messages = wire.AdaptImages(messages, func(original executor.Image) (executor.Image, error) {
		config, format, err := image.DecodeConfig(bytes.NewReader(original.Data))
		switch size := base64.StdEncoding.EncodedLen(len(original.Data)); {
		case err != nil:
			return original, err
		case size > maxEncodedSize:
			return original, fmt.Errorf("it has %d bytes in base64, and the limit is %d", size, maxEncodedSize)
		case max(config.Width, config.Height) > maxSide:
			return original, fmt.Errorf("it has %dx%d pixels, and the limit is %d a side", config.Width, config.Height, maxSide)
		}
		return executor.Image{MediaType: "image/" + format, Data: original.Data}, nil // the API rejects a type that differs from the data's
	})
	return wire.DetachImages(messages, func(result executor.ToolResult) bool { return result.IsError })
}

func convertImage(image executor.Image) anthropic.ContentBlockParamUnion {
	return anthropic.NewImageBlockBase64(image.MediaType, wire.EncodeImage(image))
}

func convertResult(result executor.ToolResult) anthropic.ContentBlockParamUnion {
	block := anthropic.NewToolResultBlock(result.ID, wire.GetResultText(result), result.IsError)
	for _, image := range result.Images {
		block.OfToolResult.Content = append(block.OfToolResult.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: convertImage(image).OfImage})
	}
	return block
}
