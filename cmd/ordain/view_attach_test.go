package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine/inspect"
)

func TestViewAttachServesUntilCancelled(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("needs Graphviz's dot")
	}
	program := httptest.NewServer(inspect.NewRegistry(inspect.Config{}))
	defer program.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stdout, stdoutWriter := io.Pipe()
	root := newRootCommand()
	root.SetArgs([]string{"view", "../../machine/agent/agent.yaml", "--attach", program.URL})
	root.SetOut(stdoutWriter)
	result := make(chan error, 1)
	go func() {
		err := root.ExecuteContext(ctx)
		stdoutWriter.CloseWithError(err)
		result <- err
	}()

	pageURL, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSpace(pageURL), nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if page, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(page), `"registryURL":"`+program.URL) {
		t.Errorf("got the error %v and the page %.200q", err, page)
	}
	cancel()
	if err := <-result; err != nil {
		t.Errorf("after cancellation, got %v", err)
	}
}
