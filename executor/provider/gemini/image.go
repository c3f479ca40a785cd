package gemini

import (
	"bytes"
	"fmt"
	"image/gif"
	"image/png"
	"regexp"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

// textResultModelPattern matches the models that reject functionResponse.parts.
var textResultModelPattern = regexp.MustCompile(`\bgemini-[12]\b`)

func prepareImages(messages []executor.Message, modelName string) []executor.Message {
	return wire.DetachImages(wire.AdaptImages(messages, convertGIF), func(executor.ToolResult) bool {
		return textResultModelPattern.MatchString(modelName)
	})
}

// convertGIF returns a GIF's first frame as a PNG, since Gemini accepts no GIF. It returns any other image unchanged.
func convertGIF(image executor.Image) (executor.Image, error) {
	const maxPixelCount = 64 << 20
	if image.MediaType != "image/gif" {
		return image, nil
	}
	if config, err := gif.DecodeConfig(bytes.NewReader(image.Data)); err == nil && int64(config.Width)*int64(config.Height) > maxPixelCount {
		return image, fmt.Errorf("it has %dx%d pixels, and the limit is %d in all", config.Width, config.Height, maxPixelCount)
	}
	frame, err := gif.Decode(bytes.NewReader(image.Data))
	if err != nil {
		return image, err
	}
	var converted bytes.Buffer
	err = png.Encode(&converted, frame)
	return executor.Image{MediaType: "image/png", Data: converted.Bytes()}, err
}
