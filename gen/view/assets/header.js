// header.js: the page's title and its overall verdict.

function initializeHeader({ name, doc }) {
  document.title = `${name} · ordain view`;
  setChildren(getElement("name"), name);
  setChildren(getElement("doc"), renderMessage(doc));
  getElement("toggle-findings").onclick = () => {
    getElement("toggle-findings").ariaExpanded = !getElement("findings").toggleAttribute("hidden");
  };
}

const showSummary = (verdict, text) => setChildren(getElement("summary"), renderBadge(verdict), " ", text);
