// Opens a cell, and rings it on every map.
const counted = (rows) => `${rows ? rows.toLocaleString("en") : "no"} row${rows === 1 ? "" : "s"}`;
const note = (text) => element("p", { class: "quiet" }, text);
const section = (heading, ...content) => [element("h4", {}, heading), ...content];
const table = (lines) => element("table", {}, ...lines.map(([name, value]) =>
  element("tr", {}, element("th", { scope: "row" }, name), element("td", {}, value))));

function key(colour, text) {
  const swatch = element("rect", { width: 12, height: 12, rx: 2, fill: colour });
  return element("span", {}, element("svg", { class: "swatch", width: 12, height: 12 }, swatch), text);
}

// An average of the rows around a cell says little of rows that have no value themselves.
function valueOf(view, cell, text = spell(view, view.steps[cell])) {
  const rows = data.hits[cell], empty = view.unrecorded?.[cell];
  if (!empty) return text;
  return empty === rows ? "not recorded" : `${text}; not recorded for ${empty} of ${rows}`;
}

function categoryOf(views, cell) {
  const share = (view) => view.base + view.steps[cell];
  const top = views.reduce((best, view) => (share(view) > share(best) ? view : best));
  if (top.steps[cell] === null) return valueOf(top, cell);
  const unnamed = views.reduce((rest, view) => rest - share(view), 100);
  const named = share(top) ? [`${top.category} ${share(top)}%`] : [];
  return valueOf(top, cell, [...named, ...(unnamed > share(top) ? [`others ${unnamed}%`] : [])].join(", "));
}

function classSection(cell) {
  const view = data.classes, total = view?.labelled[cell];
  if (view && data.withheld.includes(cell)) return [note("The class of a single row is not shown.")];
  if (!total) return [];
  const listed = classesOf(cell), rest = total - listed.reduce((sum, [, rows]) => sum + rows, 0);
  const lines = listed.map(([label, rows]) => [key(view.colours[label], view.names[label]), rows]);
  lines.push(["others", rest], ["no label", data.hits[cell] - total]);
  return section("Classes", table(lines.filter(([, rows]) => rows).map(([name, rows]) => [name, counted(rows)])));
}

function errorSection(cell) {
  if (!data.errors) return [];
  const tested = data.tested?.[cell], wrong = data.wrong?.[cell];
  const lines = [["In and around it", spell(data.errors, data.errors.steps[cell])]];
  if (tested) lines.unshift(["In this cell", `${wrong} of ${tested} (${Math.round((100 * wrong) / tested)}%)`]);
  return section(data.classes ? "Wrong when held out" : "Average error when held out", table(lines));
}

function averageSection(cell) {
  const columns = new Map();
  for (const view of [data.target, ...data.measures].filter(Boolean)) {
    const name = "category" in view ? view.column : view;
    columns.set(name, [...(columns.get(name) ?? []), view]);
  }
  const lines = [...columns.values()].map((views) =>
    [views[0].column, "category" in views[0] ? categoryOf(views, cell) : valueOf(views[0], cell)]);
  return lines.length ? section("Prototype", note("The average in and around this cell."), table(lines)) : [];
}

function rowsSection(cell) {
  const names = data.names?.[cell] ?? [], rows = data.typical?.numbers[cell] ?? [];
  const values = rows.filter((row) => data.typical.revealed[row]).flatMap((row) =>
    section(`Row ${row}`, table(data.typical.columns.map((column, i) => [column, data.typical.revealed[row][i]]))));
  return [
    ...(names.length ? section("Names", element("p", {}, names.join(", "))) : []),
    ...(rows.length ? section("Typical rows", element("p", {}, `${rows.length > 1 ? "Rows" : "Row"} ${rows.join(", ")}`), ...values) : []),
  ];
}

const maps = [byId("map"), ...all(".small-map")];
const rings = maps.map((map) => map.appendChild(element("g", { class: "ring controls" }, element("path", {}), element("path", {}))));
const centres = cells.map((cell) => cell.getAttribute("d").match(/\d+/g).slice(0, 2));
let chosen;

function choose(cell) {
  chosen = cell;
  for (const path of rings.flatMap((ring) => [...ring.children])) path.setAttribute("d", cells[cell].getAttribute("d"));
  for (const plane of all(".plane")) {
    const [view] = viewOf(plane.dataset.choice);
    plane.querySelector("output").textContent = valueOf(view, cell).split(";")[0];
  }
  const title = `${data.numbered ? `Cell ${cell}` : "This cell"}: ${counted(data.hits[cell])}`;
  const region = byId("borders") ? [note(`In region ${data.regions.labels[cell]}`)] : [];
  const sections = [classSection, errorSection, rowsSection, averageSection].flatMap((part) => part(cell));
  byId("cell").replaceChildren(element("h3", {}, title), ...region, ...sections);
}

cells.forEach((cell, i) => cell.addEventListener("click", () => choose(i)));
for (const map of maps.slice(1)) {
  map.addEventListener("click", (event) => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
    const distances = centres.map(([x, y]) => Math.hypot(x - point.x, y - point.y));
    choose(distances.indexOf(Math.min(...distances)));
  });
}
byId("map").addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -data.shape[1], ArrowDown: data.shape[1] }[event.key];
  if (!move) return;
  event.preventDefault();
  if (cells[chosen + move]) choose(chosen + move);
});
choose(data.hits.indexOf(Math.max(...data.hits)));
