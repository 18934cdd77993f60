// SPDX-License-Identifier: GPL-2.0-only
// Lays boxes out, and draws the rows that are in view on a canvas the size of the window.

const ROW_HEIGHT = 19;
const NARROWEST_BOX = 0.75;
const NARROWEST_TEXT = 26;
const TRUNK_SHARE = 0.85;
const ROWS_ABOVE_FORK = 5;

/** @type {Record<string, [number, number, number]>} Hue, saturation, and lightness on a light page. */
const COLOURS = {
  "native": [28, 92, 73],
  "inlined": [44, 92, 78],
  "kernel": [356, 78, 75],
  "unnamed": [30, 10, 78],
  "JIT": [172, 48, 67],
  "interpreted": [258, 68, 82],
  "baseline": [212, 78, 77],
  "mid-tier": [82, 52, 70],
  "optimized": [138, 50, 65],
  "thread": [220, 16, 87],
  "cut": [220, 10, 90],
  "match": [312, 85, 72],
};

/** @param {string} category @param {boolean} isDark @param {number} [shade] from -1 to 1 @returns {string} */
function colourOf(category, isDark, shade = 0) {
  const [hue, saturation, lightness] = COLOURS[category];
  const darkLightness = saturation < 20 ? 26 : 36;
  return `hsl(${hue + 4 * shade} ${saturation * (isDark ? 0.72 : 1)}% ${(isDark ? darkLightness : lightness) + 3.5 * shade}%)`;
}

/** Tells neighbours apart, and is the same in every graph. @param {string} name @returns {number} */
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  return hash / 504 - 1;
}

/** Without the directories in a JIT function's name. @param {Label} label @returns {string} */
function captionOf(label) {
  return label.object === "[jit]" ? label.name.slice(0, 500).replace(/ \S*\/(?=[^/\s]+$)/, " ") : label.name;
}

/** @typedef {{box: Box, x: number, width: number}} Placed */

class Graph {
  /** @param {HTMLCanvasElement} canvas @param {HTMLElement} extent @param {HTMLElement} scroller @param {Box} root */
  constructor(canvas, extent, scroller, root) {
    this.canvas = canvas;
    this.extent = extent;
    this.scroller = scroller;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.zoomed = root;
    /** @type {Box | null} */
    this.selected = null;
    /** @type {boolean[] | null} By label, during a search. */
    this.marks = null;
    /** @type {Placed[][]} */
    this.rows = [];
    /** @type {string[]} By label. */
    this.fills = [];
    this.isDark = false;
    this.isDrawPending = false;
  }

  layOut() {
    const width = this.extent.clientWidth, { zoomed } = this, scale = width / (zoomed.period || 1);
    this.rows = [];
    for (let box = /** @type {Box | null} */ (zoomed); box; box = box.parent)
      this.rows[box.depth] = [{ box, x: 0, width }];
    for (let row = this.rows[zoomed.depth]; row.length;) {
      row = row.flatMap(({ box }) => box.children.filter(child => child.period * scale >= NARROWEST_BOX))
        .map(box => ({ box, x: (box.start - zoomed.start) * scale, width: box.period * scale }));
      this.rows.push(row);
    }
    this.extent.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.canvas.style.width = `${width}px`;
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(this.scroller.clientHeight * devicePixelRatio);
    this.draw();
  }

  /** @param {number} x @param {number} y both within the canvas @returns {Box | null} */
  boxAt(x, y) {
    const row = this.rows[Math.floor((y + this.scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find(placed => x >= placed.x && x < placed.x + placed.width)?.box ?? null;
  }

  /** @param {Box} box @returns {Placed | undefined} */
  placeOf(box) {
    return this.rows[box.depth]?.find(placed => placed.box === box);
  }

  /** @param {Box} box @param {number} rowsBelow how many more should be in view */
  reveal(box, rowsBelow) {
    const { scroller } = this, top = box.depth * ROW_HEIGHT;
    const least = top + (1 + rowsBelow) * ROW_HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), top);
  }

  /** A runtime's own frames can fill the window, so start where the graph first divides. */
  skipTrunk() {
    const { zoomed, scroller } = this;
    const fork = this.rows.findIndex(row => !row.length || row[0].box.period < TRUNK_SHARE * zoomed.period);
    const isLow = fork * ROW_HEIGHT > 0.6 * scroller.clientHeight;
    scroller.scrollTop = isLow ? (fork - ROWS_ABOVE_FORK) * ROW_HEIGHT : 0;
  }

  drawSoon() {
    if (!this.isDrawPending) requestAnimationFrame(() => this.draw());
    this.isDrawPending = true;
  }

  /** @returns {CanvasPattern} */
  hatching() {
    const tile = Object.assign(document.createElement("canvas"), { width: 7, height: 7 });
    const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    pen.fillStyle = this.isDark ? "#fff3" : "#2233";
    for (let i = 0; i < 7; i++) pen.fillRect(i, 6 - i, 1, 1);
    return /** @type {CanvasPattern} */ (this.context.createPattern(tile, "repeat"));
  }

  /** @param {string} text @param {number} room @returns {string} */
  fitted(text, room) {
    let shown = text.slice(0, room / 3), length = shown.length;
    for (let width; length && (width = this.context.measureText(shown).width) > room;) {
      length = Math.min(length - 1, Math.floor(length * room / width));
      shown = `${text.slice(0, length)}\u2026`;
    }
    return length ? shown : "";
  }

  /** @param {Placed} placed @param {number} y @param {CanvasPattern} hatching @param {string} ink */
  drawBox({ box, x, width }, y, hatching, ink) {
    const { context } = this, { label, labelNumber } = box, isMatch = this.marks?.[labelNumber];
    const shown = width > 3 ? width - 1 : width;
    context.globalAlpha = isMatch || (!this.marks && box.depth >= this.zoomed.depth) ? 1 : 0.5;
    context.fillStyle = isMatch ? colourOf("match", this.isDark)
      : this.fills[labelNumber] ??= colourOf(label.category, this.isDark, shadeOf(label.name));
    context.fillRect(x, y, shown, ROW_HEIGHT - 1);
    if (box.isCut) {
      context.fillStyle = hatching;
      context.fillRect(x, y, shown, ROW_HEIGHT - 1);
    }
    context.fillStyle = context.strokeStyle = ink;
    context.globalAlpha = Math.max(context.globalAlpha, 0.75);
    if (width >= NARROWEST_TEXT) context.fillText(this.fitted(captionOf(label), width - 9), x + 4, y + 13);
    if (box === this.selected) context.strokeRect(x + 0.75, y + 0.75, shown - 1.5, ROW_HEIGHT - 2.5);
  }

  /**
   * Left empty, the room of children too narrow to draw would read as the box's own time.
   * @param {Placed} placed @param {number} y
   */
  drawNarrowChildren({ box, x, width }, y) {
    const scale = width / box.period, isNarrow = (/** @type {Box} */ child) => child.period * scale < NARROWEST_BOX;
    const first = box.children.find(isNarrow), last = box.children.at(-1);
    if (box.depth < this.zoomed.depth || !first || !last) return;
    this.context.globalAlpha = 0.13;
    this.context.fillRect(x + (first.start - box.start) * scale, y, (last.start + last.period - first.start) * scale, ROW_HEIGHT - 1);
  }

  draw() {
    const { context } = this, { scrollTop, clientHeight } = this.scroller;
    const hatching = this.hatching(), ink = getComputedStyle(this.canvas).color;
    this.isDrawPending = false;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, this.extent.clientWidth, clientHeight);
    context.font = "12px system-ui, sans-serif";
    context.lineWidth = 1.5;
    for (let depth = Math.floor(scrollTop / ROW_HEIGHT); depth * ROW_HEIGHT < scrollTop + clientHeight; depth++)
      for (const placed of this.rows[depth] ?? []) {
        const y = depth * ROW_HEIGHT - Math.round(scrollTop);
        this.drawBox(placed, y, hatching, ink);
        this.drawNarrowChildren(placed, y + ROW_HEIGHT);
      }
  }
}
