// list.js: a list box that has elements only for the visible rows.

const ROW_HEIGHT = 26;
// Browsers cap an element's height. A taller list scales its scroll position.
const MAX_HEIGHT = 8_000_000;

class VirtualList {
  #container; #track = createElement("div.track"); #renderRow; #onSelect; #rowHeight;
  #length = 0; #selected = -1;
  #offset = 0; // of the top edge, in a list of full height
  #scrollTop = 0; // that corresponds to #offset
  #rows = new Map();
  #pressedIndex = -1;

  // renderRow(index) creates a row. onSelect(index) is expected to call selectRow.
  constructor(container, renderRow, onSelect, rowHeight = ROW_HEIGHT) {
    this.#rowHeight = rowHeight;
    this.#container = setAttributes(container, { role: "listbox", tabindex: 0 });
    this.#renderRow = renderRow;
    this.#onSelect = onSelect;
    container.classList.add("list");
    container.style.setProperty("--row-height", `${this.#rowHeight}px`);
    container.append(setAttributes(this.#track, { role: "presentation" }));
    container.addEventListener("scroll", () => this.#handleScroll());
    // The container outlives its rows, which may be replaced between a press and its release.
    container.addEventListener("pointerdown", (event) => { this.#pressedIndex = event.target.closest(".row")?.ariaPosInSet - 1; });
    container.addEventListener("click", () => this.#pressedIndex >= 0 && this.#pressedIndex < this.#length && this.#onSelect(this.#pressedIndex));
    new ResizeObserver(() => this.selectRow(this.#selected)).observe(container);
  }

  resetRows(length) {
    this.#offset = 0;
    this.updateRows(length, -1);
  }

  // updateRows renders every row again, and keeps the scroll position.
  updateRows(length = this.#length, selected = this.#selected) {
    [this.#length, this.#selected] = [length, selected];
    this.#rows.clear();
    this.#track.replaceChildren();
    this.#track.style.height = `${Math.min(length * this.#rowHeight, MAX_HEIGHT)}px`;
    this.#applyOffset();
  }

  countPageRows() { return Math.max(1, Math.floor(this.#container.clientHeight / this.#rowHeight) - 1); }

  moveSelection(delta) {
    if (this.#length > 0) this.#onSelect(clampNumber(this.#selected + delta, 0, this.#length - 1));
  }

  selectRow(index) {
    this.#selected = index;
    const height = this.#container.clientHeight;
    if (index >= 0) {
      const margin = height >= 3 * this.#rowHeight ? this.#rowHeight : 0;
      this.#offset = clampNumber(this.#offset, (index + 1) * this.#rowHeight + margin - height, index * this.#rowHeight - margin);
    }
    this.#applyOffset();
  }

  #applyOffset() {
    this.#offset = clampNumber(this.#offset, 0, this.#length * this.#rowHeight - this.#container.clientHeight);
    this.#container.scrollTop = this.#offset / this.#getScrollRatio();
    this.#scrollTop = this.#container.scrollTop;
    this.#renderVisibleRows();
  }

  #getScrollRatio() {
    const fullHeight = this.#length * this.#rowHeight, height = this.#container.clientHeight;
    return fullHeight > MAX_HEIGHT ? (fullHeight - height) / (MAX_HEIGHT - height) : 1;
  }

  #handleScroll() {
    if (this.#container.scrollTop === this.#scrollTop) return;
    this.#scrollTop = this.#container.scrollTop;
    this.#offset = this.#scrollTop * this.#getScrollRatio();
    this.#renderVisibleRows();
  }

  #renderVisibleRows() {
    const overscanRowCount = 4;
    const first = Math.max(0, Math.floor(this.#offset / this.#rowHeight) - overscanRowCount);
    const end = Math.min(this.#length, Math.ceil((this.#offset + this.#container.clientHeight) / this.#rowHeight) + overscanRowCount);
    const rows = new Map();
    for (let index = first; index < end; index++) {
      const row = this.#rows.get(index) ?? this.#createRow(index);
      row.style.top = `${index * this.#rowHeight - this.#offset + this.#scrollTop}px`;
      row.setAttribute("aria-selected", index === this.#selected);
      rows.set(index, row);
    }
    this.#rows = rows;
    this.#track.replaceChildren(...rows.values());
    const active = rows.get(this.#selected);
    if (active) this.#container.setAttribute("aria-activedescendant", active.id);
    else this.#container.removeAttribute("aria-activedescendant");
  }

  #createRow(index) {
    return setAttributes(this.#renderRow(index), { id: `${this.#container.id}-${index}`, role: "option", "aria-posinset": index + 1, "aria-setsize": this.#length });
  }
}
