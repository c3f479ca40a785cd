// viewport.js: fits, zooms and pans an SVG by changing its viewBox.

// Labels are 11 SVG units high. A diagram that would fit only below this scale is shown in part.
const MIN_READABLE_SCALE = 0.92;
const VIEW_MARGIN = 12; // in pixels
const MAX_CLICK_DISTANCE = 4;

class Viewport {
  #container; #svg; #bounds;
  #x = 0; #y = 0; // the SVG coordinates of the container's centre
  #scale = 1; // in pixels per SVG unit
  #zoomMode = "readable"; // or "fit" or "manual"
  #targets = []; // the elements to keep in view, until the user pans
  #pointers = new Map();
  #press; // where the pointer went down, while that may still be a click

  // onClick takes the element that is clicked.
  constructor(container, svg, onClick) {
    this.#container = container;
    this.#svg = svg;
    this.#bounds = DOMRect.fromRect(svg.viewBox.baseVal);
    container.addEventListener("wheel", (event) => this.#handleWheel(event), { passive: false });
    container.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#press = this.#pointers.size === 0 ? { target: event.target, x: event.clientX, y: event.clientY } : undefined;
      container.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    });
    container.addEventListener("pointermove", (event) => this.#handlePointerMove(event));
    container.addEventListener("pointerup", () => {
      if (this.#press) onClick(this.#press.target);
      this.#press = undefined;
    });
    container.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
    new ResizeObserver(() => container.isConnected && this.#updateView()).observe(container);
    this.#updateView();
  }

  fitToContainer() {
    this.#zoomMode = "fit";
    this.#updateView();
  }

  // followElements keeps the first of elements in view, and each other one that fits beside it.
  followElements(elements) {
    this.#targets = elements.filter(Boolean);
    this.#updateView();
  }

  ensureReadableScale() {
    if (this.#scale < MIN_READABLE_SCALE) this.#zoomMode = "readable";
    this.#updateView();
  }

  // zoomToTargets zooms by factor towards the followed elements or, if there are none, the centre.
  zoomToTargets(factor) {
    this.#setManualScale(this.#scale * factor);
    this.#updateViewBox();
    if (this.#targets.length > 0) this.#centreBox(this.#measureTargets());
  }

  // panView moves by dx and dy pixels.
  panView(dx, dy) {
    const { left, right, top, bottom } = this.#bounds;
    this.#x = clampNumber(this.#x + dx / this.#scale, left, right);
    this.#y = clampNumber(this.#y + dy / this.#scale, top, bottom);
    [this.#zoomMode, this.#targets] = ["manual", []];
    this.#updateViewBox();
  }

  #setManualScale(scale) { [this.#zoomMode, this.#scale] = ["manual", clampNumber(scale, this.#computeFitScale() / 2, 6)]; }

  // zoomAtPoint zooms by factor about the point that is dx and dy pixels from the centre.
  #zoomAtPoint(factor, dx, dy) {
    const previousScale = this.#scale;
    this.#setManualScale(previousScale * factor);
    this.panView(dx * (this.#scale / previousScale - 1), dy * (this.#scale / previousScale - 1));
  }

  #updateView() {
    if (this.#zoomMode !== "manual") {
      const fitScale = this.#computeFitScale();
      this.#scale = this.#zoomMode === "fit" || this.#targets.length === 0 || fitScale >= MIN_READABLE_SCALE ? fitScale : 1;
      if (this.#scale === fitScale) return this.#centreBox(this.#bounds);
    }
    // A container that has grown may show space outside the diagram.
    if (this.#zoomMode === "readable") this.#centreBox(new DOMRect(this.#x, this.#y));
    else this.#updateViewBox();
    if (this.#targets.length === 0) return;
    const box = this.#measureTargets(), [width, height] = this.#getInnerSize();
    if (Math.abs(box.x + box.width / 2 - this.#x) > (width - box.width) / 2 || Math.abs(box.y + box.height / 2 - this.#y) > (height - box.height) / 2) this.#centreBox(box);
  }

  // getInnerSize returns the size of the view without its margins, in SVG units.
  #getInnerSize() { return [this.#container.clientWidth, this.#container.clientHeight].map((pixels) => Math.max(pixels - 2 * VIEW_MARGIN, 1) / this.#scale); }

  // measureTargets returns the SVG bounds of the first target and of the others that fit in the view with it.
  #measureTargets() {
    const [width, height] = this.#getInnerSize();
    return this.#targets.map((element) => {
      const rect = element.getBoundingClientRect(), [dx, dy] = this.#getOffsetFromCentre(rect.x, rect.y);
      return new DOMRect(this.#x + dx / this.#scale, this.#y + dy / this.#scale, rect.width / this.#scale, rect.height / this.#scale);
    }).reduce((box, other) => {
      const x = Math.min(box.x, other.x), y = Math.min(box.y, other.y);
      const union = new DOMRect(x, y, Math.max(box.right, other.right) - x, Math.max(box.bottom, other.bottom) - y);
      return union.width <= width && union.height <= height ? union : box;
    });
  }

  // centreBox moves as near to the centre of box as it can without showing space outside the diagram.
  #centreBox(box) {
    const [width, height] = this.#getInnerSize(), { left, right, top, bottom } = this.#bounds;
    const limit = (centre, low, high, size) => (high - low <= size ? (low + high) / 2 : clampNumber(centre, low + size / 2, high - size / 2));
    this.#x = limit(box.x + box.width / 2, left, right, width);
    this.#y = limit(box.y + box.height / 2, top, bottom, height);
    this.#updateViewBox();
  }

  #computeFitScale() {
    const maxScale = 1.4, [width, height] = this.#getInnerSize();
    return Math.min(width * this.#scale / this.#bounds.width, height * this.#scale / this.#bounds.height, maxScale);
  }

  #getOffsetFromCentre(clientX, clientY) {
    const container = this.#container.getBoundingClientRect();
    return [clientX - container.x - container.width / 2, clientY - container.y - container.height / 2];
  }

  #updateViewBox() {
    const width = this.#container.clientWidth / this.#scale, height = this.#container.clientHeight / this.#scale;
    this.#svg.setAttribute("viewBox", `${this.#x - width / 2} ${this.#y - height / 2} ${width} ${height}`);
  }

  #handleWheel(event) {
    // If the page can scroll, a wheel event without Ctrl scrolls it.
    if (!event.ctrlKey && document.documentElement.scrollHeight > innerHeight) return;
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 30;
    this.#zoomAtPoint(Math.exp(-clampNumber(pixels, -100, 100) / 400), ...this.#getOffsetFromCentre(event.clientX, event.clientY));
  }

  // One pointer pans, and two pinch.
  #handlePointerMove(event) {
    const previous = this.#pointers.get(event.pointerId);
    if (!previous || this.#press && Math.hypot(event.clientX - this.#press.x, event.clientY - this.#press.y) <= MAX_CLICK_DISTANCE) return;
    this.#press = undefined;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (!other) return this.panView(previous.clientX - event.clientX, previous.clientY - event.clientY);
    const measureDistance = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) || 1;
    this.#zoomAtPoint(measureDistance(event) / measureDistance(previous), ...this.#getOffsetFromCentre(other.clientX, other.clientY));
  }
}
