// The one way in which elements are made. A string is always text, and never markup.

/** `h("a.button", {href}, "Text")`. Children may be nested lists; null and false are left out. */
export function h(name, ...content) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElement(tag), classes, content);
}

export function svg(name, ...content) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

function build(element, classes, content) {
  element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...value.split(" "));
    // The content security policy refuses a style attribute, but not its properties.
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, content);
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
