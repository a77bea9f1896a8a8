// What the scripts share. Users' text enters the page only as text nodes.
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const data = JSON.parse(byId("data").textContent);
const cells = all(".cell");
const SVG = byId("map").namespaceURI;

function element(tag, attributes, ...children) {
  const isDrawn = ["svg", "g", "path", "rect", "text"].includes(tag);
  const node = isDrawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

document.documentElement.classList.add("scripted");

// A phone draws no scroll bar, so a wide table must say that it goes on.
function markCutTables() {
  for (const table of all(".scroll")) table.classList.toggle("cut", table.scrollWidth > table.clientWidth + 1);
}
addEventListener("resize", markCutTables);
markCutTables();
