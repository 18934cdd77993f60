// SPDX-License-Identifier: GPL-2.0-only
// The controls. Names come from a recording, so they reach the page only as text nodes.

const LINES_IN_TIP = 3;

/** @param {string} id @returns {HTMLElement} */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {...(Node | string)} content @returns {HTMLElement} */
function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const searchField = /** @type {HTMLInputElement} */ (byId("search"));
const eventChoice = /** @type {HTMLSelectElement} */ (byId("event"));
const threadChoice = /** @type {HTMLSelectElement} */ (byId("thread"));
const tip = byId("tip");
const profile = new Profile(JSON.parse(byId("data").textContent ?? ""));
let root = Box.root(profile, false);
const graph = new Graph(canvas, byId("extent"), byId("scroller"), root);

/** @param {number} number @returns {string} */
const grouped = number => number.toLocaleString("en-US");

/** @param {number} part @param {number} whole @returns {string} */
const share = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;

/** @param {Box} box @returns {string} */
function amountOf({ samples, period }) {
  const counted = `${grouped(samples)} sample${samples === 1 ? "" : "s"}`;
  if (period === samples) return counted;
  if (!profile.data.events[+eventChoice.value].isClock) return `${counted}, ${grouped(period)} events`;
  return `${counted}, ${period < 1e9 ? `${(period / 1e6).toFixed(1)} ms` : `${(period / 1e9).toFixed(2)} s`}`;
}

/** @param {string} category @returns {HTMLElement} */
function swatch(category) {
  const made = element("span");
  made.className = "swatch";
  if (category === "cut") made.classList.add("cut");
  else made.style.background = colourOf(category, graph.isDark);
  return made;
}

/** @param {Box} box @returns {string[][]} */
function factsOf(box) {
  const { label } = box, { zoomed } = graph, isCode = !["thread", "cut"].includes(label.category);
  const inZoom = zoomed !== root && box.depth > zoomed.depth ? `, ${share(box.period, zoomed.period)} of the zoom` : "";
  const own = box.children.reduce((rest, child) => rest - child.period, box.period);
  return [
    ["Total", amountOf(box)],
    ["Share", share(box.period, root.period) + inZoom],
    ["Self", isCode && !box.isInverted ? share(own, root.period) : ""],
    ["Code", isCode ? label.category + (box.isCut ? ", in a cut stack" : "") : ""],
    ["Object", label.object],
    ...box.lines().slice(0, LINES_IN_TIP).map(({ site, period }, i) =>
      [i ? "" : "Source", `${site.file}${site.line ? `:${site.line}` : ""} (${share(period, box.period)})`]),
    ["Remedy", label.remedy ?? ""],
  ].filter(([, value]) => value);
}

/** @param {Box | null} box @param {number} [x] @param {number} [y] where in the window */
function select(box, x = 0, y = 0) {
  if (box !== graph.selected) graph.drawSoon();
  if (box && (box !== graph.selected || tip.hidden))
    tip.replaceChildren(swatch(box.label.category), element("strong", box.label.name.slice(0, 1000)),
      element("dl", ...factsOf(box).flatMap(([name, value]) => [element("dt", name), element("dd", value)])));
  graph.selected = box;
  tip.hidden = !box;
  canvas.style.cursor = box ? "pointer" : "";
  tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${y + 18 + tip.offsetHeight < innerHeight ? y + 18 : Math.max(0, y - 14 - tip.offsetHeight)}px`;
}

/** @param {Box | null | undefined} box */
function moveTo(box) {
  const placed = box && graph.placeOf(box), { left, top } = canvas.getBoundingClientRect();
  if (!placed) return;
  graph.reveal(placed.box, 1);
  select(placed.box, left + placed.x, top + (placed.box.depth + 0.5) * ROW_HEIGHT - graph.scroller.scrollTop);
}

/** @param {Box} box */
function zoom(box) {
  graph.zoomed = box;
  byId("reset").toggleAttribute("disabled", box === root);
  select(null);
  graph.layOut();
  if (box === root) graph.skipTrunk();
  else graph.reveal(box, 8);
}

/** Names are full of * and (, so the text counts as it stands, and as a pattern too if it is one. */
function search() {
  const text = searchField.value, ignoresCase = text === text.toLowerCase();
  /** @type {RegExp | null} */
  let pattern = null;
  try {
    pattern = new RegExp(text, ignoresCase ? "i" : "");
  } catch {
    // It is only text.
  }
  graph.marks = !text ? null : profile.labels.map(({ name, category }) => category !== "thread" && category !== "cut" &&
    ((ignoresCase ? name.toLowerCase() : name).includes(text) || !!pattern?.test(name)));
  byId("matched").textContent = graph.marks ? share(profile.periodThrough(graph.marks), root.period) : "";
  graph.drawSoon();
}

/** @param {boolean} [isInverted] */
function rebuild(isInverted = root.isInverted) {
  profile.choose(+eventChoice.value, +threadChoice.value);
  root = Box.root(profile, isInverted);
  const cut = profile.stop.reduce((sum, stop, stack) => sum + (stop && profile.isChosen(stack) ? profile.samples[stack] : 0), 0);
  byId("summary").textContent = [amountOf(root), cut && `${share(cut, root.samples)} cut`,
    profile.data.lost && `${grouped(profile.data.lost)} lost`].filter(Boolean).join(" \u00b7 ");
  byId("invert").setAttribute("aria-pressed", `${isInverted}`);
  search();
  zoom(root);
}

/** Offers the threads that have the chosen event, busiest first. */
function listThreads() {
  const { threads } = profile.data, chosen = threadChoice.value, event = +eventChoice.value;
  const periods = new Float64Array(threads.length);
  profile.thread.forEach((thread, stack) => {
    if (profile.event[stack] === event) periods[thread] += profile.period[stack];
  });
  const total = periods.reduce((sum, period) => sum + period, 0);
  threadChoice.replaceChildren(new Option("All threads", "-1"));
  for (const i of [...threads.keys()].filter(i => periods[i]).sort((a, b) => periods[b] - periods[a])) {
    const { comm, pid, tid } = threads[i];
    const name = `${comm} ${pid === tid ? pid : `${pid}/${tid}`} (${share(periods[i], total)})`;
    threadChoice.add(new Option(name, `${i}`, false, `${i}` === chosen));
  }
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  const used = new Set(profile.labels.map(label => label.category));
  document.documentElement.classList.toggle("dark", isDark);
  graph.isDark = isDark;
  graph.fills = [];
  byId("legend").replaceChildren(...profile.data.categories.filter(name => used.has(name))
    .map(name => element("li", swatch(name), name)));
  if (profile.stop.some(Boolean)) byId("legend").append(element("li", swatch("cut"), "cut stack"));
  graph.drawSoon();
}

/** @param {Box} box @param {number} step @returns {Box | undefined} */
function neighbour(box, step) {
  const row = graph.rows[box.depth];
  return row[row.findIndex(placed => placed.box === box) + step]?.box;
}

/** @param {Box} box @param {number} step @returns {Box | undefined} */
function nextMatch(box, step) {
  const matches = graph.rows.flat().map(placed => placed.box).filter(each => graph.marks?.[each.labelNumber]);
  const at = matches.indexOf(box);
  return matches.at(at < 0 ? Math.min(step, 0) : (at + step) % matches.length);
}

function reset() {
  if (graph.zoomed === root) {
    searchField.value = "";
    search();
  }
  zoom(root);
}

/** @type {Record<string, (box: Box) => unknown>} */
const KEYS = {
  ArrowUp: box => moveTo(box.parent ?? box),
  ArrowDown: box => moveTo(box.children.find(child => graph.placeOf(child))),
  ArrowLeft: box => moveTo(neighbour(box, -1)),
  ArrowRight: box => moveTo(neighbour(box, 1)),
  Enter: box => { zoom(box); moveTo(box); },
  Backspace: () => zoom(graph.zoomed.parent ?? root),
  Escape: reset,
  "/": () => { searchField.focus(); searchField.select(); },
  n: box => moveTo(nextMatch(box, 1)),
  N: box => moveTo(nextMatch(box, -1)),
  c: box => navigator.clipboard?.writeText(box.label.name),
  i: () => rebuild(!root.isInverted),
  t: () => setTheme(!graph.isDark),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target instanceof HTMLSelectElement) return;
  if (target === searchField) {
    if (key === "Enter" || key === "Escape") canvas.focus();
    if (key === "Enter") KEYS.n(root);
  } else if (Object.hasOwn(KEYS, key) && !(key === "Enter" && target instanceof HTMLButtonElement)) {
    event.preventDefault();
    const topmost = graph.boxAt(0, 0);
    KEYS[key](graph.selected ?? (topmost && topmost.depth > graph.zoomed.depth ? topmost : graph.zoomed));
  }
}

function start() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  document.title = `${profile.data.title} \u2013 flame graph`;
  byId("title").textContent = profile.data.title;
  profile.data.events.forEach((event, i) => eventChoice.add(new Option(event.name, `${i}`)));
  eventChoice.disabled = eventChoice.length < 2;

  eventChoice.onchange = () => { listThreads(); rebuild(); };
  threadChoice.onchange = () => rebuild();
  searchField.oninput = search;
  byId("invert").onclick = () => rebuild(!root.isInverted);
  byId("reset").onclick = () => zoom(root);
  byId("theme").onclick = () => setTheme(!graph.isDark);
  prefersDark.onchange = () => setTheme(prefersDark.matches);
  canvas.onmousemove = event => select(graph.boxAt(event.offsetX, event.offsetY), event.clientX, event.clientY);
  canvas.onmouseleave = canvas.onwheel = () => select(null);
  canvas.onclick = event => zoom(graph.boxAt(event.offsetX, event.offsetY) ?? graph.zoomed);
  graph.scroller.onscroll = () => graph.drawSoon();
  document.onkeydown = onKey;

  setTheme(prefersDark.matches);
  listThreads();
  rebuild();
  new ResizeObserver(() => graph.layOut()).observe(graph.scroller);
}

start();
