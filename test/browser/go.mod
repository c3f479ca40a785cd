// Tests of pages and diagrams in headless Chromium and Firefox. It is a separate module so
// that the browsers' drivers stay out of users' module graphs.
module github.com/ordain-go/ordain/test/browser

go 1.27.0

replace github.com/ordain-go/ordain => ../..

require (
	github.com/chromedp/cdproto v0.162.8
	github.com/chromedp/chromedp v0.25.0
	github.com/coder/websocket v1.8.17
	github.com/ordain-go/ordain v0.0.0-20270108153837-8b8352dcee40
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/qmuntal/stateless v1.7.2 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)
