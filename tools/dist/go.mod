// The tool that `make dist` runs, and tests that use ordain from outside the checkout.
module github.com/ordain-go/ordain/tools/dist

go 1.27.0

require golang.org/x/mod v0.44.0
