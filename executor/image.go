package executor

import (
	"fmt"
	"net/http"
	"slices"
)

// An Image is part of a user message or of a tool's result.
type Image struct {
	// MediaType is image/png, image/jpeg, image/gif or image/webp.
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

var imageMediaTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// NewImage returns the image that data encodes, with the media type of its signature.
func NewImage(data []byte) (Image, error) {
	images, err := normalizeImages([]Image{{MediaType: http.DetectContentType(data), Data: data}})
	if err != nil {
		return Image{}, err
	}
	return images[0], nil
}

// normalizeImages returns a copy of images in which a known signature overrides MediaType. A
// provider rejects every request of a conversation that has an image with a wrong or unsupported type.
func normalizeImages(images []Image) ([]Image, error) {
	images = slices.Clone(images)
	for i, image := range images {
		switch detectedType := http.DetectContentType(image.Data); {
		case len(image.Data) == 0:
			return nil, fmt.Errorf("image %d has no data", i)
		case slices.Contains(imageMediaTypes, detectedType):
			images[i].MediaType = detectedType
		case !slices.Contains(imageMediaTypes, image.MediaType):
			return nil, fmt.Errorf("image %d has the media type %q, expected one of %q", i, image.MediaType, imageMediaTypes)
		}
	}
	return images, nil
}
