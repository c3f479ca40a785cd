package segment_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/ordain-go/ordain/segment"
)

func ExampleListen() {
	// Without a Helper of your own, `ordain hook` is used.
	router, err := segment.Listen(segment.HookConfig{Helper: getHelperCommand()}, func(call *segment.Call) {
		_, err := call.Accept(func(m segment.Message) {
			if m.Type == segment.End {
				fmt.Printf("%s: status %d\n", call.Hello.Segments[m.Index], *m.Code)
			}
		})
		if err != nil {
			log.Print(err)
		}
	})
	if err != nil {
		log.Fatal(err)
	}

	program := exec.Command("env", "bash", "-c", "false; echo done") // any program that starts Bash
	program.Env = append(os.Environ(), router.Env()...)
	if err := program.Run(); err != nil {
		log.Print(err)
	}
	if err := router.Close(context.Background()); err != nil {
		log.Print(err)
	}
	// Output:
	// false: status 1
	// echo done: status 0
}
