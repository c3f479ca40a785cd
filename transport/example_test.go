//go:build linux || darwin

package transport_test

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"time"

	"github.com/ordain-go/ordain/transport"
)

func ExampleSpawn() {
	p, err := transport.Spawn(context.Background(), exec.Command("sh", "-c", `read line; echo "got $line"; echo failed >&2; exit 3`))
	if err != nil {
		log.Fatal(err)
	}
	lines := p.Lines()
	if err := lines.WriteLine([]byte("ping")); err != nil {
		log.Fatal(err)
	}
	response, err := lines.ReadLine()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(response))
	fmt.Println(p.Close())
	// Output:
	// got ping
	// sh exited with code 3; its stderr ends:
	// 	failed
}

func ExampleSupervisor() {
	scripts := []string{"exit 3", "echo hello"}
	s := transport.Supervisor{
		Command: func(context.Context) *exec.Cmd {
			script := scripts[0]
			scripts = scripts[1:]
			return exec.Command("sh", "-c", script)
		},
		MaxRestarts: 1,
		Backoff:     transport.Backoff(10*time.Millisecond, time.Second),
		OnRestart:   func(attempt int, cause error) { fmt.Printf("restart %d after %v\n", attempt, cause) },
	}
	err := s.Serve(context.Background(), func(_ context.Context, p *transport.Process, attempt int) error {
		line, err := p.Lines().ReadLine()
		if err != nil {
			return err
		}
		fmt.Printf("attempt %d read %s\n", attempt, line)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// restart 1 after EOF: sh exited with code 3
	// attempt 1 read hello
}

func ExampleParseConfig() {
	for _, text := range []string{
		`LOG=debug agent --root 'my files' $HOME`,
		`{"command": "agent", "args": ["--stdio"], "env": {"LOG": "info"}}`,
	} {
		config, err := transport.ParseConfig(text)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q %v\n", config.Command, config.Args, config.Env)
	}
	// Output:
	// agent ["--root" "my files" "$HOME"] map[LOG:debug]
	// agent ["--stdio"] map[LOG:info]
}
