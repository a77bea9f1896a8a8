// Colours the map and opens its cells. Users' text enters the page only as text nodes.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const cells = [...byId("cells").children];
const NO_ROWS = "{{ layout.NO_ROWS }}";
const CELL_RADIUS = {{ shapes.radius }}; // of a circle as large as a cell
const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

function element(tag, attributes, ...children) {
  const node = ["circle", "path", "text"].includes(tag)
    ? document.createElementNS(byId("map").namespaceURI, tag)
    : document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}
const swatch = (colour) => element("i", { class: "swatch", style: `background: ${colour}` });
const key = (colour, text) => element("span", {}, swatch(colour), text);
const note = (text) => element("p", { class: "quiet" }, text);
const counted = (rows) => `${rows ? rows.toLocaleString("en") : "no"} row${rows === 1 ? "" : "s"}`;
const place = (cell) => ["x", "y"].map((axis) => cells[cell].getAttribute(axis));

function spell(view, step) {
  if (step === null) return "too few rows";
  const value = (view.base + step) * 10 ** view.power;
  if (Math.abs(view.power) > 9) return String(Number(value.toPrecision(13)));
  const digits = Math.max(0, -view.power);
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, useGrouping: "min2" }) + (view.percent ? "%" : "");
}

function shade(share) {
  const position = share * (VIRIDIS.length - 1), low = Math.min(Math.floor(position), VIRIDIS.length - 2);
  return `rgb(${VIRIDIS[low].map((part, i) => Math.round(part + (VIRIDIS[low + 1][i] - part) * (position - low)))})`;
}

function paint(colours, legend, marks = regionMarks()) {
  cells.forEach((cell, i) => cell.setAttribute("fill", colours[i] ?? NO_ROWS));
  byId("legend").replaceChildren(...legend);
  byId("marks").replaceChildren(...marks);
}

const borders = (view, kind) => element("path", { d: view.borders, class: kind });
const captions = (view, kind) => view.captions.map(([x, y, text]) => element("text", { x, y, class: kind }, text));
const regionMarks = () => (data.regions ? [borders(data.regions, "dark"), ...captions(data.regions, "dark")] : []);

function paintNumbers(view, blank = "too few rows") {
  const known = view.steps.filter((step) => step !== null), low = Math.min(...known), high = Math.max(...known);
  const ramp = element("i", { class: "ramp", style: `background: linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(shade)})` });
  const legend = known.length ? [spell(view, low), ramp, spell(view, high)] : [];
  if (known.length < cells.length) legend.push(key(NO_ROWS, blank));
  paint(view.steps.map((step) => (step === null ? null : shade((step - low) / (high - low || 1)))), legend);
}

const paintLabels = (view, legend, marks) => paint(view.labels.map((label) => view.colours[label]), legend, marks);
const UNLABELLED = data.classes?.labelled.some((rows, cell) => !rows && data.hits[cell]) ? "no labelled rows" : "no rows";

function paintClasses() {
  const view = data.classes, repeats = Boolean(view.captions);
  const dots = view.cells.flatMap(([, , second, rows], cell) => {
    const [cx, cy] = place(cell), r = CELL_RADIUS * Math.sqrt(rows / view.labelled[cell]);
    return rows && !repeats ? element("circle", { cx, cy, r, fill: view.colours[second] }) : [];
  });
  const legend = repeats ? ["Colours repeat: read the names, or click a cell."] : view.names.map((name, i) => key(view.colours[i], name));
  if (data.target) legend.unshift(element("b", {}, data.target));
  if (view.labels.includes(-1)) legend.push(key(NO_ROWS, UNLABELLED));
  const outlines = data.regions ? [borders(data.regions, "dark")] : [];
  paintLabels(view, legend, repeats ? [borders(view, "light"), ...outlines, ...captions(view, "light")] : [...dots, ...regionMarks()]);
}

function classesOf(cell) {
  const pairs = data.classes.cells[cell];
  return pairs.flatMap((label, i) => (i % 2 ? [] : [[label, pairs[i + 1]]]));
}

function paintShare(label) {
  const steps = data.classes.labelled.map((total, cell) =>
    total ? Math.round((100 * (new Map(classesOf(cell)).get(label) ?? 0)) / total) : null);
  paintNumbers({ steps, base: 0, power: 0, percent: true }, UNLABELLED);
}

// Each choice is [its name, what it means, how to paint it].
const choices = {
  Overview: [
    data.classes && ["Class", "A cell has the colour of its commonest class." + (data.classes.captions ? " To see all of one class, choose its share above." : " A dot is the next commonest, as large as its share."), paintClasses],
    data.regions && ["Region", "Groups of similar cells, described below.", () => paintLabels(data.regions, [])],
    data.mistakes && ["Mistakes", "The share of held-out rows, in and around each cell, that got a wrong answer.", () => paintNumbers(data.mistakes)],
    ["Number of rows", "How many rows fall in each cell.", () => paintNumbers({ steps: data.hits.map((rows) => rows || null), base: 0, power: 0 }, "no rows")],
    ["Gaps (U-matrix)", "How far each cell is from its neighbours, beside the largest such gap. Bright ridges part clusters, and dark valleys lie within them.", () => paintNumbers(data.heights)],
  ].filter(Boolean),
  Columns: data.measures.map((view) => view.category === null
    ? [view.column, "The column's average in and around each cell, in its own units.", () => paintNumbers(view)]
    : [`${view.column}: ${view.category}`, "The share of rows, in and around each cell, that have this category.", () => paintNumbers(view)]),
  "One class": (data.classes?.names ?? []).map((name, label) => [`Share of ${name}`, "This class's share of each cell's labelled rows.", () => paintShare(label)]),
};
for (const [label, group] of Object.entries(choices)) {
  if (group.length) byId("colour").append(element("optgroup", { label }, ...group.map(([name]) => element("option", {}, name))));
}
function recolour() {
  const [, meaning, draw] = Object.values(choices).flat()[byId("colour").selectedIndex];
  byId("meaning").textContent = meaning;
  draw();
}

const table = (lines) => element("table", {}, ...lines.map(([name, value]) =>
  element("tr", {}, element("th", { scope: "row" }, name), element("td", {}, value))));
const section = (heading, ...content) => [element("h4", {}, heading), ...content];

function classSection(cell) {
  const view = data.classes, total = view?.labelled[cell];
  if (!total) return [];
  const listed = classesOf(cell), rest = total - listed.reduce((sum, [, rows]) => sum + rows, 0);
  const lines = listed.map(([label, rows]) => [key(view.colours[label], view.names[label]), rows]);
  lines.push(["others", rest], ["no label", data.hits[cell] - total]);
  return section("Classes", table(lines.filter(([, rows]) => rows).map(([name, rows]) => [name, counted(rows)])));
}

function prototypeSection(cell) {
  const lines = [...Map.groupBy(data.measures, (view) => (view.category === null ? view : view.column)).values()].map((views) => {
    const { column } = views[0];
    const top = views.reduce((best, view) => (view.steps[cell] > best.steps[cell] ? view : best));
    const step = top.steps[cell], value = spell(top, step);
    if (top.category === null || step === null) return [column, value];
    const unnamed = views.reduce((rest, view) => rest - view.steps[cell], 100);
    return [column, step >= unnamed ? `${top.category} (${value})` : "mostly rarer categories"];
  });
  return lines.length ? section("Prototype", note("The average in and around this cell."), table(lines)) : [];
}

function typicalSection(cell) {
  const { numbers, columns, revealed } = data.typical, rows = numbers[cell];
  const values = rows.filter((row) => revealed?.[row]).flatMap((row) =>
    section(`Row ${row}`, table(columns.map((column, i) => [column, revealed[row][i]]))));
  return rows.length ? section("Typical rows", element("p", {}, `${rows.length > 1 ? "Rows" : "Row"} ${rows.join(", ")}`), ...values) : [];
}

let chosen;
function choose(cell) {
  chosen = cell;
  const [x, y] = place(cell), rows = data.hits[cell];
  for (const [name, value] of Object.entries({ x, y, visibility: "visible" })) byId("chosen").setAttribute(name, value);
  const title = `${data.numbered ? `Cell ${cell}` : "This cell"}: ${counted(rows)}`;
  const region = data.regions ? [note(`In region ${data.regions.labels[cell]}`)] : [];
  byId("cell").replaceChildren(element("h3", {}, title), ...region, ...classSection(cell), ...typicalSection(cell), ...prototypeSection(cell));
}

byId("colour").addEventListener("change", recolour);
cells.forEach((cell, i) => cell.addEventListener("click", () => choose(i)));
byId("map").addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -data.shape[1], ArrowDown: data.shape[1] }[event.key];
  if (!move) return;
  event.preventDefault();
  if (cells[chosen + move]) choose(chosen + move);
});
recolour();
choose(data.hits.indexOf(Math.max(...data.hits)));
