// Builds elements. Text only ever becomes a text node, so no name or note can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const button = (label, attributes) =>
  html("button", { type: "button", ...attributes }, label);

// Keeps the elements that are there, so that a touch or the focus survives the next cycle.
export function show(parent, ...children) {
  patch(parent, fill(document.createDocumentFragment(), {}, children));
}

function patch(parent, model) {
  const wanted = [...model.childNodes];
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old.nodeType === Node.TEXT_NODE) old.data === node.data || (old.data = node.data);
    else if (!old.isEqualNode(node)) patchElement(old, node);
  });
}

function patchElement(old, node) {
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) old.setAttribute(name, value);
  patch(old, node);
}

// Calls `handler` with the data of any element with that data attribute that is activated.
export function onPress(attribute, handler) {
  document.addEventListener("click", ({ target }) => {
    const element = target.closest(`[data-${attribute}]`);
    if (element) handler({ ...element.dataset }, element);
  });
}
