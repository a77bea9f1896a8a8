// Saves a figure with its title and key, by tracing what the browser laid out into one plain SVG.
const MARGIN = 16;
const PIXELS_A_POINT = 3; // sharp on a slide

function traceDrawing(drawing, box) {
  const copy = drawing.cloneNode(true);
  for (const part of all(".controls, [display=none]", copy)) part.remove();
  for (const use of all("use", copy)) use.replaceWith(byId(use.getAttribute("href").slice(1)).cloneNode(true));
  for (const name of ["x", "y", "width", "height"]) copy.setAttribute(name, box[name]);
  return copy;
}

// A text element for each line into which the browser broke this text.
function traceText(node, boxes) {
  const style = getComputedStyle(node.parentElement), range = new Range(), lines = [];
  const isUpright = style.writingMode !== "horizontal-tb";
  for (const { 0: letter, index } of node.data.matchAll(/./gsu)) {
    range.setStart(node, index);
    range.setEnd(node, index + letter.length);
    const box = range.getClientRects()[0], last = lines[lines.length - 1];
    if (!box?.width) continue;
    boxes.push(box);
    if (last && (isUpright || Math.abs(last.box.top - box.top) < 2)) {
      last.text += letter;
      last.left = Math.min(last.left, box.left);
    } else if (letter.trim()) lines.push({ box, left: box.left, text: letter });
  }
  return lines.map(({ box, left, text }) => element("text", {
    transform: isUpright ? `translate(${left + 0.8 * box.width} ${box.bottom}) rotate(-90)` : `translate(${left} ${box.top + 0.8 * box.height})`,
    fill: style.color, "font-size": style.fontSize, "font-weight": style.fontWeight,
  }, text));
}

function trace(node, boxes) {
  if (node.nodeType === Node.TEXT_NODE) return traceText(node, boxes);
  if (node.matches(".controls, [hidden]")) return [];
  const box = node.getBoundingClientRect(), { x, y, width, height } = box;
  if (node.namespaceURI === SVG) return boxes.push(box) && [traceDrawing(node, box)];
  const ground = node.style.background ? [element("rect", { x, y, width: width - 1, height: height - 1, fill: node.style.backgroundColor })] : [];
  return [...ground, ...[...node.childNodes].flatMap((child) => trace(child, boxes))];
}

function picture(figure) {
  for (const table of all(".scroll", figure)) table.scrollLeft = 0;
  const boxes = [], parts = trace(figure, boxes);
  const edge = (side, outermost) => boxes.reduce((far, box) => outermost(far, box[side]), boxes[0][side]);
  const x = edge("left", Math.min) - MARGIN, y = edge("top", Math.min) - MARGIN;
  const width = Math.ceil(edge("right", Math.max) + MARGIN - x), height = Math.ceil(edge("bottom", Math.max) + MARGIN - y);
  const attributes = { width, height, viewBox: `${x} ${y} ${width} ${height}`, "font-family": getComputedStyle(figure).fontFamily };
  return element("svg", attributes, element("rect", { x, y, width, height, fill: "white" }), ...parts);
}

async function asPng(text) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = element("canvas", { width: PIXELS_A_POINT * image.width, height: PIXELS_A_POINT * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function save(figure, format) {
  const text = new XMLSerializer().serializeToString(picture(figure));
  const href = URL.createObjectURL(format === "PNG" ? await asPng(text) : new Blob([text], { type: "image/svg+xml" }));
  const title = (figure.querySelector("h2, h3") ?? figure.querySelector("figcaption")).textContent;
  element("a", { href, download: `${title.replace(/[^\p{L}\p{N}']+/gu, " ").trim()}.${format.toLowerCase()}` }).click();
}

for (const figure of all("figure")) {
  const buttons = ["PNG", "SVG"].map((format) => Object.assign(element("button", {}, format), { onclick: () => save(figure, format) }));
  figure.append(element("div", { class: "save controls" }, "Save as", ...buttons));
}
