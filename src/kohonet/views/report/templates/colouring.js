// Colours the large map by the menu's choice.
const NO_ROWS = "{{ colours.NO_ROWS }}";
const RAMP = {{ colours.RAMP|tojson }};
const menu = byId("colour");
const UNLABELLED = data.classes?.labelled.some((rows, cell) => !rows && data.hits[cell] > 1) ? "no labelled rows" : "no rows";

function spell(view, step) {
  if (step === null) return "too few rows";
  const value = (view.base + step) * 10 ** view.power;
  if (view.unit === "date") return new Date(value * 864e5).toISOString().split("T")[0];
  if (view.unit === "time") return new Date(value * 6e4).toISOString().slice(11, 16);
  if (Math.abs(view.power) > 9) return String(Number(value.toPrecision(13)));
  const digits = Math.max(0, -view.power), useGrouping = Math.abs(value) >= 1e4; // a year takes no comma
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, useGrouping }) + (view.unit ?? "");
}

function classesOf(cell) {
  const pairs = data.classes.cells[cell];
  return pairs.flatMap((label, i) => (i % 2 ? [] : [[label, pairs[i + 1]]]));
}

function shareView(label) {
  const steps = data.classes.labelled.map((total, cell) =>
    total ? Math.round((100 * (new Map(classesOf(cell)).get(label) ?? 0)) / total) : null);
  return { steps, base: 0, power: 0, unit: "%", limits: [0, 100] };
}

function confusionView([, , rows]) {
  return { steps: cells.map((_, cell) => rows[cell] ?? null), base: 0, power: 0, limits: [1, Math.max(2, ...Object.values(rows))] };
}

// A choice's view of the cells, and what its grey cells mean.
function viewOf(choice) {
  const [kind, number] = choice.split(" ");
  if (kind === "share") return [shareView(+number), data.withheld.length ? "one labelled row or none" : UNLABELLED];
  if (kind === "confusion") return [confusionView(data.confusions[number]), "no such mistake"];
  const view = kind === "measure" ? data.measures[number] : data[kind];
  return [view, { classes: UNLABELLED, counts: "no rows" }[kind] ?? (view.unrecorded ? "not recorded, or too few rows" : "too few rows")];
}

function shades(view) {
  const [low, high] = view.limits, known = view.steps.filter((step) => step !== null);
  byId("low").textContent = known.length ? (Math.min(...known) < low ? "≤ " : "") + spell(view, low) : "–";
  byId("high").textContent = known.length ? (Math.max(...known) > high ? "≥ " : "") + spell(view, high) : "–";
  const share = (step) => Math.min(1, Math.max(0, (step - low) / (high - low || 1)));
  return view.steps.map((step) => (step === null ? null : RAMP[Math.round(share(step) * (RAMP.length - 1))]));
}

function recolour() {
  const option = menu.selectedOptions[0], [view, blank] = viewOf(menu.value);
  const fills = view.labels ? view.labels.map((label) => view.colours[label]) : shades(view);
  cells.forEach((cell, i) => cell.setAttribute("fill", fills[i] ?? NO_ROWS));
  for (const part of all("[data-for]")) {
    const isShown = part.dataset.for.includes(view.labels ? menu.value : "scale");
    part.toggleAttribute("hidden", !isShown);
    part.setAttribute("display", isShown ? "inline" : "none");
  }
  byId("blank").hidden = fills.every(Boolean);
  byId("blank").lastElementChild.textContent = blank;
  byId("map-title").textContent = option.dataset.title ?? option.text;
  byId("meaning").textContent = option.dataset.meaning ?? option.parentNode.dataset.meaning;
}

menu.addEventListener("change", recolour);
// After Back, a browser may put the menu's last choice back, and tell no one.
addEventListener("pageshow", () => setTimeout(recolour));
for (const button of all("button[data-choice], .plane button")) {
  button.addEventListener("click", () => {
    menu.value = button.closest("[data-choice]").dataset.choice;
    recolour();
    menu.scrollIntoView();
    menu.focus();
  });
}
