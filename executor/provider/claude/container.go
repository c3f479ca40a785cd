package claude

import (
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// containerItemType marks the item of Message.Native that is not a content block
// but the reply's code execution container, which later requests must name.
const containerItemType = "container"

func encodeContainerItem(container anthropic.Container) string {
	item, _ := sjson.Set(container.RawJSON(), "type", containerItemType) // fails only on an invalid path
	return item
}

// applyContainer sets the request's container ID from item, unless the caller has set one or the container has expired.
func applyContainer(container *anthropic.MessageCreateParamsContainerUnion, item gjson.Result) {
	id, expiry := item.Get("id").Str, item.Get("expires_at").Time()
	switch {
	case id == "" || !expiry.IsZero() && time.Now().After(expiry):
	case param.IsOmitted(*container):
		container.OfString = anthropic.String(id)
	case container.OfContainers != nil && !container.OfContainers.ID.Valid():
		container.OfContainers = new(*container.OfContainers) // the caller may share it between requests
		container.OfContainers.ID = anthropic.String(id)
	}
}
