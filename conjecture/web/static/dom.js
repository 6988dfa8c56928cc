// Element construction. Every string becomes a text node, so no data is ever parsed as HTML.

const filterNodes = (children) => children.flat(Infinity).filter(Boolean);

// `selector` is a tag with optional classes, such as "div.row". Falsy children are skipped.
export function createElement(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return appendChildren(element, children);
}

export function appendChildren(element, ...children) {
  element.append(...filterNodes(children));
  return element;
}

export function createButton(label, onclick) {
  return Object.assign(createElement("button", label), { type: "button", onclick });
}

export function createCopyButton(text, label = "Copy") {
  const button = createButton(label, async () => {
    button.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not copied");
    setTimeout(() => (button.textContent = label), 2000);
  });
  return button;
}

export function createDetails(summary, ...children) {
  return createElement("details", createElement("summary", summary), children);
}

// A container that scrolls, with a shadow at the cut edge, if its content overflows.
export function createScroller(...children) {
  return createElement("div.scroller", children);
}

// `rows` are lists of cells. The first cell of each row is its header.
export function createTable(header, rows) {
  const createRow = ([label, ...cells]) =>
    createElement("tr", createElement("th", String(label)), cells.map((cell) => createElement("td", cell ?? "")));
  const headerRow = header && createElement("tr", header.map((cell) => createElement("th", String(cell))));
  return createScroller(createElement("table", headerRow, rows.map(createRow)));
}
