// dom.js: builds elements. Strings become text nodes, so none is parsed as markup.

const getElement = (id) => document.getElementById(id);

// createElement("p.note", child, ...) skips children that are false, null or empty.
function createElement(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return setChildren(element, ...children);
}

function createSVGElement(tag, attributes, ...children) {
  return setChildren(setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

function setChildren(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// renderMessage wraps each backtick-quoted span of text in a code element.
function renderMessage(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? createElement("code", part) : part));
}

// createNameRenderer returns a function that renders one of names on one line. If it does not fit,
// its start is elided before the part that distinguishes it from the most similar name.
function createNameRenderer(names) {
  const minHeadLength = 8, contextLength = 10;
  const sorted = [...new Set(names)].sort(), prefixLengths = new Map();
  sorted.forEach((name, i) => {
    const previous = sorted[i - 1] ?? "";
    let length = 0;
    while (length < previous.length && name[length] === previous[length]) length++;
    prefixLengths.set(name, length).set(previous, Math.max(length, prefixLengths.get(previous) ?? 0));
  });
  return (name) => {
    const prefixLength = prefixLengths.get(name), earliest = Math.max(0, prefixLength - contextLength);
    let headLength = earliest + name.slice(earliest, prefixLength).search(/(?<=[/:@ ])[^/:@ ]*$|$/);
    if (headLength === prefixLength) headLength = earliest;
    if (!name.slice(0, headLength).isWellFormed()) headLength--;
    if (headLength < minHeadLength) headLength = 0;
    return setAttributes(createElement("span.name", headLength > 0 && createElement("span.head", name.slice(0, headLength)), createElement("span", name.slice(headLength))), { title: name });
  };
}

function createButton(selector, onClick, ...children) {
  return Object.assign(createElement(`button${selector}`, children), { type: "button", onclick: onClick });
}

// showNotice shows text under the header. An empty text hides the notice.
const showNotice = (text) => setChildren(getElement("page-notice"), renderMessage(text));

const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const renderBadge = (verdict) => createElement(`span.badge.${verdict}`, verdict);
const clampNumber = (n, low, high) => Math.max(low, Math.min(n, high));
const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;
