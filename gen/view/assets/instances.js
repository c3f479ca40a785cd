// instances.js: filters and selects instances, of which there may be thousands.

const INSTANCE_ROW_HEIGHT = 40;

class InstancePicker {
  #list; #filter; #getText;
  #instances = []; #matches = []; #selected; #renderName;

  // An instance has an id. getText returns the text that the filter searches, and renderDetails its second line.
  // onFilter, if given, takes the filter's text.
  constructor({ placeholder, getText, renderDetails, onSelect, onFilter }) {
    this.#getText = getText;
    const container = setAttributes(createElement("div"), { id: "instances", "aria-label": "Instances" });
    this.#list = new VirtualList(container, (index) => {
      const instance = this.#matches[index];
      return createElement("div.row", this.#renderName(instance.id), createElement("span.details", renderDetails(instance)));
    }, (index) => onSelect(this.#matches[index]), INSTANCE_ROW_HEIGHT);
    container.addEventListener("click", focusSteps);
    container.addEventListener("keydown", (event) => {
      const pageRowCount = this.#list.countPageRows();
      const delta = { ArrowUp: -1, ArrowDown: 1, PageUp: -pageRowCount, PageDown: pageRowCount }[event.key];
      if (event.key === "Enter") focusSteps();
      if (!delta || hasModifier(event) || event.shiftKey) return;
      event.preventDefault();
      this.moveSelection(delta);
    });

    this.#filter = setAttributes(createElement("input"), { id: "instance-filter", type: "search", autocomplete: "off", placeholder, "aria-label": placeholder });
    this.#filter.oninput = () => {
      this.#updateMatches();
      this.#list.resetRows(this.#matches.length);
      this.#list.selectRow(this.#matches.indexOf(this.#selected));
      onFilter?.(this.#filter.value.trim());
    };
    this.#filter.onkeydown = (event) => {
      if (event.key !== "Enter" || this.#matches.length === 0) return;
      const query = this.#filter.value.trim();
      onSelect(this.#matches.find(({ id }) => id === query) ?? this.#matches[0]);
      focusSteps();
    };
    this.elements = [this.#filter, container];
  }

  // setInstances keeps the scroll position.
  setInstances(instances, selected) {
    this.#instances = instances;
    this.#selected = selected;
    this.#renderName = createNameRenderer(instances.map(({ id }) => id));
    this.#updateMatches();
    this.#list.updateRows(this.#matches.length, this.#matches.indexOf(selected));
  }

  showSelected(instance) {
    if (instance === this.#selected) return;
    this.#selected = instance;
    this.#list.selectRow(this.#matches.indexOf(instance));
  }

  moveSelection(delta) { this.#list.moveSelection(delta); }

  #updateMatches() {
    const query = this.#filter.value.trim().toLowerCase();
    this.#matches = this.#instances.filter((instance) => this.#getText(instance).toLowerCase().includes(query));
  }
}
