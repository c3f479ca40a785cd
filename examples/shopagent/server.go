//go:build unix

package main

import (
	"bufio"
	"encoding/json/v2"
	"fmt"
	"log"
	"os"
)

// serverVariable makes this program run as the price server, its own child process.
const serverVariable = "SHOPAGENT_PRICE_SERVER"

func isPriceServer() bool { return os.Getenv(serverVariable) != "" }

type query struct {
	Item string `json:"item" jsonschema:"Its name, in the singular."`
}

// servePrices answers each line of JSON with a price. It has a bug: it exits on an unknown item.
func servePrices() {
	prices := map[string]int{"teapot": 1250, "cup": 400}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var q query
		if err := json.Unmarshal(lines.Bytes(), &q); err != nil || prices[q.Item] == 0 {
			log.Fatalf("no price for %s", lines.Bytes())
		}
		fmt.Println(prices[q.Item])
	}
}
