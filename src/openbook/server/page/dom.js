// Every string reaches the page as a text node, so markup in a document or an answer stays text.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const button = (label, className, onclick) => make("button", { type: "button", className, onclick }, label);

export const facts = (...parts) => parts.filter(Boolean).join(" · ");

export const errorLine = (error) => make("p", { className: "error", role: "alert" }, error.message);
