package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/ordain-go/ordain/gen/view"
	"github.com/ordain-go/ordain/machine/agent"
	"github.com/ordain-go/ordain/machine/inspect"
	"github.com/ordain-go/ordain/spec"
)

const agentSpecPath = "../../machine/agent/agent.yaml"

// A program serves a registry of agents. Without one, it drops each connection.
type program struct {
	t        testing.TB
	url      string
	registry atomic.Pointer[inspect.Registry]
}

func startProgram(t testing.TB) *program {
	p := &program{t: t}
	p.resetRegistry()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		registry := p.registry.Load()
		if registry == nil {
			panic(http.ErrAbortHandler)
		}
		registry.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *program) resetRegistry() { p.registry.Store(inspect.NewRegistry(inspect.Config{})) }

func (p *program) startAgent(id string, hooks agent.Hooks) *agent.Machine {
	p.t.Helper()
	m := agent.New(hooks, agent.WithID(id), agent.WithDrainTimeout(time.Hour), agent.WithObserver(p.registry.Load()))
	p.t.Cleanup(m.Stop)
	requireNoError(p.t, m.Start(p.t.Context()))
	return m
}

// attachPage opens the live page of a spec or a system.
func (v *viewer) attachPage(specPath, registryURL string) {
	v.t.Helper()
	s, system, err := spec.LoadSpecOrSystem(specPath)
	requireNoError(v.t, err)
	var page *view.Page
	if system != nil {
		page, err = view.NewSystem(v.t.Context(), system)
	} else {
		page, err = view.New(v.t.Context(), s)
	}
	requireNoError(v.t, err)
	server, err := page.Attach(v.t.Context(), registryURL, 0)
	requireNoError(v.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	go func() { result <- server.Serve(ctx) }()
	v.t.Cleanup(func() {
		v.browser.OpenURL("about:blank") // a failed poll would be logged as an error
		cancel()
		requireNoError(v.t, <-result)
	})
	v.loadURL(server.URL, "")
	v.waitForText("#summary .badge", "live")
}

// waitForText waits until the texts of the elements that match selector, joined by "|", match a regular expression.
func (v *viewer) waitForText(selector, pattern string) {
	v.t.Helper()
	v.waitUntil(fmt.Sprintf(`new RegExp(%q).test([...document.querySelectorAll(%q)].map((e) => e.textContent.trim()).join("|"))`, "^("+pattern+")$", selector))
}

func TestLiveViewInChromium(t *testing.T) { checkLiveView(newViewer(t)) }

func TestLiveViewInFirefox(t *testing.T) {
	RequireDot(t)
	t.Parallel()
	checkLiveView(newViewerIn(t, LaunchFirefox(t)))
}

func checkLiveView(v *viewer) {
	const markup = "<img src=x onerror=window.ran=1>"
	ctx, p := v.t.Context(), startProgram(v.t)
	worker := p.startAgent("worker-1", agent.NopHooks{})
	p.startAgent(markup, agent.NopHooks{})
	v.attachPage(agentSpecPath, p.url)
	v.waitForText("#state-counts :is(code, b)", `starting\|2`)

	requireNoError(v.t, worker.FireSpawned(ctx))
	requireNoError(v.t, worker.FireExit(ctx, 1))
	v.waitForText("#state-counts :is(code, b)", `starting\|1\|exited-draining\|1`)
	v.waitForText(".count-badge", `1 · \d+[sm]\|1 · \d+[sm]`)
	v.assertTexts("#instances .name", markup, "worker-1")
	v.saveScreenshot("live-overview")

	v.clickElement("#state-counts li:last-child button")
	v.waitForText("#instances .name", "worker-1")
	v.clickElement("#instances-0")
	v.waitForText("#live-state", `exited-draining for .*`)
	v.waitForText("#live-timers", `drain-timeout fires in (59m|1h).*`)
	v.assertAnyContains("#live-vars li", "code = 1")
	v.assertStep(2, "exited-draining")
	v.assertAnyContains(".edge.taken", "exit")
	for _, size := range [][2]int64{{960, 700}, {1024, 768}, {1440, 900}} {
		v.resizeViewport(size[0], size[1])
		v.assertTrue(formatContainmentCheck("#controls, #steps, #inspector", "body"))
		v.saveScreenshot(fmt.Sprint("live-", size[0]))
	}

	// An earlier step stays while the instance goes on.
	v.pressKeys("k")
	for range 500 {
		requireNoError(v.t, worker.FireStop(ctx))
	}
	v.waitForText("#follow", `Paused. Follow \(500 new steps\)`)
	v.assertStep(1, "running")
	v.pressKeys(kb.End)
	v.waitForText("#steps [aria-selected=true] .number", "502")
	v.assertTrue(`Number(slider.max) <= 128`)
	v.pressKeys("g", "490", kb.Enter)
	v.assertTexts("#steps [aria-selected=true] .number", "490")

	v.browser.ReloadPage()
	v.waitForText("#steps [aria-selected=true] .number", "502")
	requireNoError(v.t, worker.FireStderrEOF(ctx))
	v.waitForText("#live-status", "finished .* ago")
	v.assertTexts(".node.active > text", "stopped")
	v.waitForFrame()
	v.assertTrue(formatContainmentCheck("#steps [aria-selected=true]", "#steps"))

	registry := p.registry.Swap(nil)
	v.waitForText("#page-notice", "The connection is lost: cannot reach "+p.url+".*")
	v.assertTexts("#summary .badge", "disconnected")
	v.waitForFrame()
	v.assertTrue(formatContainmentCheck("#steps [aria-selected=true]", "#steps"))
	v.saveScreenshot("live-disconnected")
	p.registry.Store(registry)
	v.waitForText("#summary .badge", "live")
	v.assertTexts("#page-notice", "")

	// A later process gives the same key to another instance.
	p.resetRegistry()
	p.startAgent("other", agent.NopHooks{})
	v.waitForText("#page-notice", "The program no longer has the selected instance.*")
	v.clickElement("#state-counts [aria-pressed=true]")
	v.waitForText("#instances .name", "other")
	v.assertTexts(".node.active")
	v.clickElement("#instances-0")
	v.waitForText("#live-state", "starting for .*")
	v.assertTexts("#run-title", "other")
	v.assertTrue(`window.ran === undefined`)
}

// blockingHooks does not return from Terminate until release is closed.
type blockingHooks struct {
	agent.NopHooks
	release chan struct{}
}

func (h blockingHooks) Terminate(context.Context) { <-h.release }

func TestLiveViewNamesABlockedHook(t *testing.T) {
	v, p, hooks := newViewer(t), startProgram(t), blockingHooks{release: make(chan struct{})}
	defer close(hooks.release)
	p.startAgent("idle", agent.NopHooks{})
	worker := p.startAgent("stuck", hooks)
	requireNoError(t, worker.FireSpawned(t.Context()))
	go worker.PostStop(t.Context())
	v.attachPage(agentSpecPath, p.url)
	v.clickElement("#instance-filter")
	v.pressKeys("stu", kb.Enter)
	v.waitForText("#live-hook", "action terminate has run for .*")
	v.assertStep(1, "running")
}

// publishBlockingHooks does not return from Publish until release is closed.
type publishBlockingHooks struct {
	agent.NopHooks
	release chan struct{}
}

func (h publishBlockingHooks) Publish(context.Context, int) { <-h.release }

func TestLiveViewHighlightsTheStateOfABlockedStep(t *testing.T) {
	v, p, hooks := newViewer(t), startProgram(t), publishBlockingHooks{release: make(chan struct{})}
	releaseHook := sync.OnceFunc(func() { close(hooks.release) })
	defer releaseHook()
	worker := p.startAgent("stuck", hooks)
	requireNoError(t, errors.Join(worker.FireSpawned(t.Context()), worker.FireStderrEOF(t.Context())))
	v.attachPage(agentSpecPath, p.url)
	v.clickElement("#instances-0")
	const activeState = ".node.active > text:first-of-type"
	v.waitForText(activeState, "running")
	worker.PostExit(t.Context(), 0)
	v.waitForText(activeState, "published")
	v.pressKeys("k")
	v.assertTexts(activeState, "running")
	v.pressKeys(kb.End)
	v.assertTexts(activeState, "published")
	releaseHook()
	v.waitForText(activeState, "stopped")
}

func TestPagesListAnInstanceThatNeverStarted(t *testing.T) {
	v, p := newViewer(t), startProgram(t)
	m := agent.New(agent.NopHooks{}, agent.WithID("misconfigured"), agent.WithMaxRestarts(-1), agent.WithObserver(p.registry.Load()))
	if m.Start(t.Context()) == nil {
		t.Fatal("Start returned nil, expected an error for max-restarts = -1")
	}
	v.attachPage(agentSpecPath, p.url)
	v.waitForText("#instances .failure", "failed .* ago, never started")

	// The long error must not make the ID wrap.
	v.resizeViewport(800, 600)
	v.loadURL(p.url+"/", "")
	v.assertTrue(`document.querySelector("td.id a").getClientRects().length === 1`)
}

// panickingHooks panics in Terminate.
type panickingHooks struct{ agent.NopHooks }

func (panickingHooks) Terminate(context.Context) { panic("terminate") }

func TestLiveViewFindsProblemsBeyondTheListedInstances(t *testing.T) {
	v, p, hooks := newViewer(t), startProgram(t), blockingHooks{release: make(chan struct{})}
	defer close(hooks.release)
	for index := range 250 {
		p.startAgent(fmt.Sprint("idle-", index), agent.NopHooks{})
	}
	v.attachPage(agentSpecPath, p.url)
	const visibleProblems = "#problem-counts button:not([hidden]) > *"
	v.assertTexts(visibleProblems)

	for id, hooks := range map[string]agent.Hooks{"stuck": hooks, "crashed": panickingHooks{}} {
		worker := p.startAgent(id, hooks)
		requireNoError(t, worker.FireSpawned(t.Context()))
		worker.PostStop(t.Context())
	}
	v.waitForText(visibleProblems, `blocked by a slow hook\|1\|failed\|1`)
	v.clickElement("#problem-counts button:first-child")
	v.waitForText("#instances .name", "stuck")
	v.clickElement("#problem-counts button:last-child")
	v.waitForText("#instances .name", "crashed")
	v.browser.ReloadPage()
	v.waitForText("#instances .name", "crashed")
	v.clickElement("#problem-counts [aria-pressed=true]")
	v.waitForText("#instance-note", "These are the first 200 of 252.*")
}

func TestLiveViewOfASystemWithOtherMachines(t *testing.T) {
	v, p := newViewer(t), startProgram(t)
	p.startAgent("worker", agent.NopHooks{})
	v.attachPage(cancelSystemPath, p.url)
	v.waitForText("#page-notice", "The program has no live instance of client, .* It has instances of agent.")
	evalJS[string](v, `location.hash = "machine=server"`)
	v.waitForText("#page-notice", "The program has no live instance of server, .*")
	v.assertAnyContains("#viewport .node", "working")
}
