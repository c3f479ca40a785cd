package executor

import (
	"cmp"
	"maps"
	"os"
)

// DefaultResourceLabels returns the labels that attribute a run to a deployment,
// overridden by labels. Each default is "unknown" unless its environment variable is set:
//
//	service_name  K_SERVICE, or else CLOUD_RUN_JOB
//	product       ORDAIN_PRODUCT
//	team          ORDAIN_TEAM
func DefaultResourceLabels(labels map[string]string) map[string]string {
	const unknown = "unknown"
	merged := map[string]string{
		"service_name": cmp.Or(os.Getenv("K_SERVICE"), os.Getenv("CLOUD_RUN_JOB"), unknown),
		"product":      cmp.Or(os.Getenv("ORDAIN_PRODUCT"), unknown),
		"team":         cmp.Or(os.Getenv("ORDAIN_TEAM"), unknown),
	}
	maps.Copy(merged, labels)
	return merged
}
