//go:build unix

package main

import "testing"

func TestMain(m *testing.M) {
	if isPriceServer() {
		servePrices()
	} else {
		m.Run()
	}
}

func Example() {
	main()
	// Output:
	// restarting the price server
	// suspended: How many teapots?
	// submitted: {Quantity:3 UnitCents:1250 TotalCents:3750}
	//
	// bash: {"status":1,"segments":[{"command":"cat order.txt","status":0,"output":"a few teapots"},{"command":"cat coupon.txt 2>/dev/null","status":1},{"command":"echo discount","skipped":true}]}
	// price failed: the price server did not respond for "teapto": EOF
	// price: 1250
	// ask_customer: Three, please.
	// submit_result failed: {"error":"The submission was rejected. Fix each finding, then call submit_result again.","findings":[{"path":"total_cents","message":"It is not quantity times unit_cents."}],"success":false}
	// submit_result: {"success":true}
}
