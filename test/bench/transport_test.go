//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	gocmd "github.com/go-cmd/cmd"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ordain-go/ordain/transport"
)

// A plainChild is a process managed with only os/exec.
type plainChild struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.Reader
}

func startPlain(b *testing.B, cmd *exec.Cmd) plainChild {
	stdin, err := cmd.StdinPipe()
	requireNoError(b, err)
	stdout, err := cmd.StdoutPipe()
	requireNoError(b, errors.Join(err, cmd.Start()))
	return plainChild{cmd, stdin, stdout}
}

func (c plainChild) Close() error { return errors.Join(c.stdin.Close(), c.cmd.Wait()) }

func startOrdain(b *testing.B, cmd *exec.Cmd) *transport.Process {
	p, err := transport.Spawn(b.Context(), cmd)
	requireNoError(b, err)
	return p
}

func startMCP(b *testing.B, cmd *exec.Cmd) mcp.Connection {
	conn, err := (&mcp.CommandTransport{Command: cmd}).Connect(b.Context())
	requireNoError(b, err)
	return conn
}

func newCatCommand(args ...string) *exec.Cmd { return exec.Command("/bin/cat", args...) }

func newLoopBenchmark(op func(*testing.B)) func(*testing.B) {
	return func(b *testing.B) {
		for b.Loop() {
			op(b)
		}
	}
}

func BenchmarkSpawnToClose(b *testing.B) {
	compareInterleaved(b, 1.25,
		implementation{"exec", func() { requireNoError(b, startPlain(b, newCatCommand()).Close()) }},
		implementation{"mcp", func() { requireNoError(b, startMCP(b, newCatCommand()).Close()) }},
		implementation{"go-cmd", func() { requireNoError(b, (<-gocmd.NewCmd("/bin/cat").StartWithStdin(bytes.NewReader(nil))).Error) }},
		implementation{"ordain", func() { requireNoError(b, startOrdain(b, newCatCommand()).Close()) }},
	)
}

func BenchmarkRoundTrip(b *testing.B) {
	message := []byte(`{"jsonrpc":"2.0","method":"ping","params":{"pad":"` + string(bytes.Repeat([]byte("x"), 146)) + `"}}`)
	request, err := jsonrpc.DecodeMessage(message)
	requireNoError(b, err)
	plain, conn, p := startPlain(b, newCatCommand()), startMCP(b, newCatCommand()), startOrdain(b, newCatCommand())
	line, reader, lines := append(bytes.Clone(message), '\n'), bufio.NewReader(plain.stdout), p.Lines()
	compareInterleaved(b, 1.1,
		implementation{"exec", func() {
			_, writeErr := plain.stdin.Write(line)
			_, err := reader.ReadSlice('\n')
			requireNoError(b, errors.Join(writeErr, err))
		}},
		// It also encodes and decodes the message, as it has no lower layer to call.
		implementation{"mcp", func() {
			requireNoError(b, conn.Write(context.Background(), request))
			_, err := conn.Read(context.Background())
			requireNoError(b, err)
		}},
		implementation{"ordain", func() {
			requireNoError(b, lines.WriteLine(message))
			_, err := lines.ReadLine()
			requireNoError(b, err)
		}},
	)
	requireNoError(b, errors.Join(plain.Close(), conn.Close(), p.Close()))
}

// A lineCounter reads a file through cat, and returns the line count.
type lineCounter func(b *testing.B, path string) int

func countWithScanner(b *testing.B, path string) (count int) {
	c := startPlain(b, newCatCommand(path))
	scanner := bufio.NewScanner(c.stdout)
	for scanner.Buffer(nil, transport.DefaultMaxLine); scanner.Scan(); {
		count++
	}
	requireNoError(b, errors.Join(scanner.Err(), c.Close()))
	return count
}

func countWithGoCmd(b *testing.B, path string) (count int) {
	c := gocmd.NewCmdOptions(gocmd.Options{Streaming: true, LineBufferSize: 2 << 20}, "/bin/cat", path)
	status := c.Start()
	for range c.Stdout {
		count++
	}
	requireNoError(b, (<-status).Error)
	return count
}

func countWithLines(b *testing.B, path string) (count int) {
	p := startOrdain(b, newCatCommand(path))
	for lines := p.Lines(); ; count++ {
		if _, err := lines.ReadLine(); errors.Is(err, io.EOF) {
			requireNoError(b, p.Close())
			return count
		} else if err != nil {
			b.Fatal(err)
		}
	}
}

// prepareLineBenchmark returns a function that benchmarks a lineCounter on 64 MiB of lines of the given length.
func prepareLineBenchmark(b *testing.B, length int) func(lineCounter) func(*testing.B) {
	lines, path := (64<<20)/length, filepath.Join(b.TempDir(), "lines")
	requireNoError(b, os.WriteFile(path, bytes.Repeat(append(bytes.Repeat([]byte("x"), length-1), '\n'), lines), 0o600))
	return func(count lineCounter) func(*testing.B) {
		return func(b *testing.B) {
			b.SetBytes(int64(lines * length))
			for b.Loop() {
				if actual := count(b, path); actual != lines {
					b.Fatalf("read %d lines, expected %d", actual, lines)
				}
			}
		}
	}
}

func BenchmarkShortLines(b *testing.B) {
	r, newBenchmark := comparison{b: b}, prepareLineBenchmark(b, 200)
	r.runPeer("go-cmd", newBenchmark(countWithGoCmd))
	r.runPeer("scanner", newBenchmark(countWithScanner))
	r.runOrdain("ordain", 2, newBenchmark(countWithLines))
}

func BenchmarkLongLines(b *testing.B) {
	r, newBenchmark := comparison{b: b}, prepareLineBenchmark(b, 1<<20)
	r.runPeer("scanner", newBenchmark(countWithScanner))
	r.runPeer("go-cmd", newBenchmark(countWithGoCmd))
	r.runOrdain("ordain", 2, newBenchmark(countWithLines))
}

// The child crashes, and a grandchild holds its stderr for five seconds. It gets the drain timeout of one.
func BenchmarkCrashWithStderrHeld(b *testing.B) {
	const script = "sleep 5 >/dev/null & exit 3"
	requireCode := func(b *testing.B, code int) {
		if code != 3 {
			b.Fatalf("the exit code is %d, expected 3", code)
		}
	}
	r := comparison{b: b}
	r.runPeer("exec", newLoopBenchmark(func(b *testing.B) {
		cmd := exec.Command("sh", "-c", script)
		cmd.Stderr = new(bytes.Buffer)
		_ = cmd.Run() // the exit code is checked below
		requireCode(b, cmd.ProcessState.ExitCode())
	}))
	r.runPeer("go-cmd", newLoopBenchmark(func(b *testing.B) { requireCode(b, (<-gocmd.NewCmd("sh", "-c", script).Start()).Exit) }))
	r.runOrdain("ordain", 4, newLoopBenchmark(func(b *testing.B) { requireCode(b, startOrdain(b, exec.Command("sh", "-c", script)).Exit().Code) }))
}
