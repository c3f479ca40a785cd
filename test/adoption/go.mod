// Tests of machinetest on public libraries. It is a separate module so that the
// libraries stay out of users' module graphs.
module github.com/ordain-go/ordain/test/adoption

go 1.27.3

require (
	github.com/grafana/dskit v0.0.0-20260909113722-8b24b9af5808
	github.com/ordain-go/ordain v0.0.0
	github.com/sony/gobreaker/v2 v2.4.0
	github.com/thejerf/suture/v4 v4.0.6
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	go.uber.org/atomic v1.11.0 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	mvdan.cc/sh/v3 v3.15.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/ordain-go/ordain => ../..
