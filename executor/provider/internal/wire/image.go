package wire

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/executor"
)

// EncodeImage returns the base64 of an image's data.
func EncodeImage(image executor.Image) string { return base64.StdEncoding.EncodeToString(image.Data) }

// CountImages returns the number of images in messages and their results.
func CountImages(messages []executor.Message) (count int) {
	for _, message := range messages {
		count += len(message.Images)
		for _, result := range message.Results {
			count += len(result.Images)
		}
	}
	return count
}

// AdaptImages returns messages with each image replaced by the result of adapt. If that fails, a note with
// the error replaces the image, which would make the provider reject every later request of the conversation.
func AdaptImages(messages []executor.Message, adapt func(executor.Image) (executor.Image, error)) []executor.Message {
	if CountImages(messages) == 0 {
		return messages
	}
	adaptAll := func(text string, images []executor.Image) (_ string, adapted []executor.Image) {
		for _, image := range images {
			if image, err := adapt(image); err != nil {
				text = strings.TrimLeft(fmt.Sprintf("%s\n[An image was omitted: %v.]", text, err), "\n")
			} else {
				adapted = append(adapted, image)
			}
		}
		return text, adapted
	}
	messages = slices.Clone(messages)
	for i := range messages {
		message := &messages[i]
		message.Text, message.Images = adaptAll(message.Text, message.Images)
		message.Results = slices.Clone(message.Results)
		for j := range message.Results {
			result := &message.Results[j]
			result.Content, result.Images = adaptAll(result.Content, result.Images)
		}
	}
	return messages
}

// DetachImages returns messages with the images of each result that matches mustDetach
// moved to a user message after the turn's results, for an API that accepts none in that result.
func DetachImages(messages []executor.Message, mustDetach func(executor.ToolResult) bool) (detached []executor.Message) {
	if CountImages(messages) == 0 {
		return messages
	}
	for _, message := range messages {
		message.Results = slices.Clone(message.Results)
		detached = append(detached, message)
		for i, result := range message.Results {
			if len(result.Images) > 0 && mustDetach(result) {
				message.Results[i].Content, message.Results[i].Images = GetResultText(result), nil
				label := fmt.Sprintf("The images of tool result %d (%s):", i+1, result.Name)
				detached = append(detached, executor.Message{Role: executor.RoleUser, Text: label, Images: result.Images})
			}
		}
	}
	return detached
}

// ConvertContent returns the parts of a user message or a result: its text, unless that is blank beside images, and its images.
func ConvertContent[T any](text string, images []executor.Image, convertText func(string) T, convertImage func(executor.Image) T) (parts []T) {
	if len(images) == 0 || !IsBlank(text) {
		parts = append(parts, convertText(text))
	}
	for _, image := range images {
		parts = append(parts, convertImage(image))
	}
	return parts
}
