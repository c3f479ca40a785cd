// keyboard.js: binds the shortcuts, which mean the same wherever the user has clicked.

const PAN_DISTANCE = 60; // in pixels

function bindShortcuts({ player, diagramPanel, picker }) {
  const click = (id) => () => getElement(id).click();
  const focus = (id) => () => (getElement(id).focus(), getElement(id).select());
  const pan = (dx, dy) => () => diagramPanel.diagram.viewport.panView(dx * PAN_DISTANCE, dy * PAN_DISTANCE);
  const goToPreviousStep = () => player.goToPreviousStep(), goToNextStep = () => player.goToNextStep();
  const shortcuts = new Map(Object.entries({
    ArrowLeft: goToPreviousStep, ArrowUp: goToPreviousStep, k: goToPreviousStep,
    ArrowRight: goToNextStep, ArrowDown: goToNextStep, j: goToNextStep,
    PageUp: () => player.turnPage(-1), PageDown: () => player.turnPage(1),
    Home: click("first"), End: click("last"),
    f: () => player.failures.goToNext(), F: () => player.failures.goToPrevious(),
    r: () => player.refusals.goToNext(), R: () => player.refusals.goToPrevious(),
    n: () => player.matches.goToNext(), N: () => player.matches.goToPrevious(),
    "[": () => picker?.moveSelection(-1), "]": () => picker?.moveSelection(1),
    "/": focus("search"), g: focus("position"), l: focus("line"), t: focus("state-search"),
    v: click("toggle-findings"), s: click("toggle-links"), Escape: () => diagramPanel.closeState(),
    "+": click("zoom-in"), "=": click("zoom-in"), "-": click("zoom-out"), 0: click("zoom-fit"),
    ShiftArrowLeft: pan(-1, 0), ShiftArrowRight: pan(1, 0), ShiftArrowUp: pan(0, -1), ShiftArrowDown: pan(0, 1),
  }));

  let isTabbing = false;
  addEventListener("pointerdown", () => { isTabbing = false; });
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    isTabbing ||= key === "Tab";
    const shortcut = shortcuts.get(event.shiftKey && key.startsWith("Arrow") ? `Shift${key}` : key);
    if (!shortcut || event.defaultPrevented || hasModifier(event) || event.isComposing) return;
    if (target.matches("input:not([type=range])")) {
      // A number has no use for letters or vertical keys, so they commit it and then act.
      const leavesNumber = target.inputMode === "numeric" && /^([a-z/[\]]|ArrowUp|ArrowDown|Page.*)$/i.test(key);
      if (key === "Escape" && target.inputMode === "numeric") target.value = target.dataset.current;
      if (key === "Escape" || leavesNumber) focusSteps();
      if (key === "Escape") event.preventDefault(); // it would clear a search
      if (!leavesNumber) return;
    } else if (/^(ArrowUp|ArrowDown|Page.*|Home|End)$/.test(key) && !event.shiftKey && (!player.run || isTabbing && target.matches("[role=region]"))) {
      return; // it scrolls the page, or a panel that was reached with Tab
    }
    event.preventDefault();
    shortcut();
  });
}
