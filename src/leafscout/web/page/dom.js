/** Strings become text nodes, so nothing that a user typed or named is ever read as HTML. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value === true) node.setAttribute(name, "");
    else if (value || value === 0 || value === "") node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

/** Children may be nested lists. Empty ones are left out, which allows `condition && child`. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export function list(tag, items) {
  return el(
    tag,
    {},
    items.map((item) => el("li", {}, item)),
  );
}

export function fold(title, ...content) {
  return el("details", {}, el("summary", {}, title), content);
}
