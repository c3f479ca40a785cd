// fragment.js: keeps the page's state in the URL's fragment and the browser's history.

// Browsers ignore or reject history updates beyond 100 in 10 seconds, which a held key exceeds.
const HISTORY_PERIOD = 10_000, MAX_IMMEDIATE_WRITES = 50, DELAYED_WRITE_INTERVAL = 250;

class FragmentHistory {
  #getFields; #restore;
  #writeTimes = []; #timer;
  #pending; // { fragment, isJump }
  #isRestoring = false;

  // getFields returns the page's state as an object, whose undefined values are omitted.
  // restore applies URLSearchParams. This class adds and applies the theme.
  constructor(getFields, restore) {
    this.#getFields = getFields;
    this.#restore = restore;
    addEventListener("popstate", (event) => {
      // An entry without state is a link or a typed URL. Back and Forward keep the current theme.
      this.restoreState(event.state === null);
      this.recordState(false);
    });
    getElement("theme").onclick = () => {
      const { style } = document.documentElement;
      const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
      style.colorScheme = isDark ? "light" : "dark";
      this.recordState(false);
    };
  }

  restoreState(appliesTheme = true) {
    this.#pending = undefined;
    const params = new URLSearchParams(location.hash.slice(1));
    if (appliesTheme && ["light", "dark"].includes(params.get("theme"))) document.documentElement.style.colorScheme = params.get("theme");
    if (appliesTheme) history.replaceState(true, "");
    this.#isRestoring = true;
    try {
      this.#restore(params);
    } finally {
      this.#isRestoring = false;
    }
  }

  // recordState adds a history entry for a jump, and otherwise updates the current one.
  recordState(isJump) {
    if (this.#isRestoring) return;
    const fields = { ...this.#getFields(), theme: document.documentElement.style.colorScheme || undefined };
    const fragment = String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined)));
    // The entry that a jump leaves must have its last step.
    if (isJump && this.#pending && !this.#pending.isJump) this.#writePending();
    this.#pending = { fragment, isJump: isJump || this.#pending?.isJump };
    this.#writeTimes = this.#writeTimes.filter((time) => time > performance.now() - HISTORY_PERIOD);
    if (this.#writeTimes.length < MAX_IMMEDIATE_WRITES) return this.#writePending();
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#writePending();
    }, DELAYED_WRITE_INTERVAL);
  }

  #writePending() {
    const pending = this.#pending;
    this.#pending = undefined;
    if (!pending || pending.fragment === location.hash.slice(1)) return;
    this.#writeTimes.push(performance.now());
    history[pending.isJump ? "pushState" : "replaceState"](true, "", `#${pending.fragment}`);
  }
}
