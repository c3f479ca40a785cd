// marks.js: a set of marked steps, with its count and its buttons for the previous and the next.

class Marks {
  #group; #formatLabel; #onSelect;
  #positions = []; #current = 0;

  // formatLabel takes the count. onSelect takes a position.
  constructor(id, formatLabel, onSelect) {
    this.#group = getElement(id);
    this.#formatLabel = formatLabel;
    this.#onSelect = onSelect;
    this.#group.querySelector(".previous").onclick = () => this.goToPrevious();
    this.#group.querySelector(".next").onclick = () => this.goToNext();
  }

  // positions is in ascending order.
  setPositions(positions, isVisible = positions.length > 0) {
    this.#positions = positions;
    this.#group.hidden = !isVisible;
    for (const button of this.#group.querySelectorAll("button")) button.disabled = positions.length === 0;
    this.setCurrent(this.#current);
  }

  setCurrent(position) {
    this.#current = position;
    const ordinal = this.hasPosition(position) ? `${this.#countBefore(position) + 1} of ` : "";
    this.#group.querySelector(".count").textContent = ordinal + this.#formatLabel(this.#positions.length);
  }

  hasPosition(position) { return this.#positions[this.#countBefore(position)] === position; }

  // Both directions wrap around.
  goToNext() { this.#goToMark(this.#countBefore(this.#current + 1) % this.#positions.length); }
  goToPrevious() { this.#goToMark(this.#countBefore(this.#current) - 1); }

  #goToMark(index) { if (this.#positions.length > 0) this.#onSelect(this.#positions.at(index)); }

  #countBefore(position) {
    let low = 0, high = this.#positions.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#positions[middle] < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
