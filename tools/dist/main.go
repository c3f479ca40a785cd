// Dist adds a checkout's public modules, with uncommitted changes, to a directory
// that serves as a GOPROXY.
//
//	dist CHECKOUT PROXY
//
// Versions are dated now, or at $SOURCE_DATE_EPOCH.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const rootPath = "github.com/ordain-go/ordain"

// nestedDirs has the public modules below the root, each after those that it requires.
var nestedDirs = []string{
	"executor/provider", "executor/mcp",
	"machine/durable/sqlite", "machine/durable/postgres", "machine/durable/temporal", "cmd/ordain-instances",
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: dist CHECKOUT PROXY")
	}
	date := time.Now()
	if epoch := os.Getenv("SOURCE_DATE_EPOCH"); epoch != "" {
		seconds, err := strconv.ParseInt(epoch, 10, 64)
		if err != nil {
			log.Fatalf("SOURCE_DATE_EPOCH: %v", err)
		}
		date = time.Unix(seconds, 0)
	}
	releases, err := publishCheckout(os.Args[1], os.Args[2], date)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range releases {
		fmt.Println(r.computeVersion())
	}
}

func publishCheckout(checkout, proxy string, date time.Time) ([]*release, error) {
	// The Makefile writes to bin. In a worktree .git is a file, which the module zip would include.
	root, err := readRelease(rootPath, checkout, date, filepath.Join(checkout, "bin"), filepath.Join(checkout, ".git"), proxy)
	if err != nil {
		return nil, err
	}
	releases := []*release{root}
	for _, dir := range nestedDirs {
		nested, err := readRelease(rootPath+"/"+dir, filepath.Join(checkout, dir), date, proxy)
		if err != nil {
			return nil, err
		}
		// The commit that it pins is not in the proxy.
		if err := nested.updateRequirements(releases); err != nil {
			return nil, err
		}
		releases = append(releases, nested)
	}
	for _, r := range releases {
		if err := publishRelease(proxy, r); err != nil {
			return nil, err
		}
	}
	return releases, nil
}
