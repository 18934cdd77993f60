// SPDX-License-Identifier: GPL-2.0-only
// The data that flamegraph.c writes, and the boxes that it makes. A profile can have millions of
// nodes, so they stay in typed arrays, and a box gets children only once it is wide enough to show.

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {number} lost
 * @property {{cause: string, remedy: string}[]} stops The first is that of a whole stack.
 * @property {string[]} categories
 * @property {{name: string, usualPeriod: number, isClock: boolean}[]} events
 * @property {{comm: string, pid: number, tid: number}[]} threads
 * @property {[string, number, number][]} labels Name, object in `paths`, and category.
 * @property {string[]} paths
 * @property {string} sites For each: label, file in `paths`, and line.
 * @property {string} stacks
 * @property {number} stackCount
 * @property {number} nodeCount
 */

/** @typedef {{name: string, object: string, category: string, remedy?: string}} Label */
/** @typedef {{label: number, file: string, line: number}} Site */

class NumberReader {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  /** @returns {number} */
  next() {
    const base = 31, firstLastDigit = 61, firstOtherDigit = 93;
    let number = 0, unit = 1, code;
    while ((code = this.text.charCodeAt(this.at++)) >= firstOtherDigit) {
      number += (code - firstOtherDigit) * unit;
      unit *= base;
    }
    return number + (code - firstLastDigit) * unit;
  }
}

/**
 * All stacks as a tree of sites, whose nodes are numbered in preorder. The stacks that pass through
 * a node are then consecutive, and its weight is the difference of two running sums.
 */
class Profile {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    /** @type {Label[]} */
    this.labels = data.labels.map(([name, object, category]) =>
      ({ name, object: data.paths[object], category: data.categories[category] }));
    /** @type {Site[]} */
    this.sites = [];
    for (const reader = new NumberReader(data.sites); reader.at < data.sites.length;)
      this.sites.push({ label: reader.next(), file: data.paths[reader.next()], line: reader.next() });

    const stacks = data.stackCount;
    this.event = new Int32Array(stacks);
    this.thread = new Int32Array(stacks);
    this.stop = new Uint8Array(stacks);
    this.samples = new Float64Array(stacks);
    this.period = new Float64Array(stacks);
    this.leaf = new Int32Array(stacks);
    this.samplesBefore = new Float64Array(stacks + 1);
    this.periodBefore = new Float64Array(stacks + 1);

    this.nodeCount = 0;
    this.site = this.parent = this.end = this.firstStack = new Int32Array(0);
    this.reserve(data.nodeCount + 1024);
    this.readStacks();
    this.labelOfSite = Int32Array.from(this.sites, site => site.label);
  }

  /** @param {number} nodes */
  reserve(nodes) {
    for (const name of /** @type {const} */ (["site", "parent", "end", "firstStack"])) {
      const larger = new Int32Array(nodes);
      larger.set(this[name]);
      this[name] = larger;
    }
  }

  /** A site that stands for no code. @param {Label} label @returns {number} */
  addSite(label) {
    return this.sites.push({ label: this.labels.push(label) - 1, file: "", line: 0 }) - 1;
  }

  readStacks() {
    const { data } = this, reader = new NumberReader(data.stacks);
    /** @type {number[][]} */
    const successors = Array.from({ length: this.sites.length + 1 }, () => []);
    const rootSite = this.addSite({ name: "all", object: "", category: "thread" });
    const cutSites = data.stops.map(({ cause, remedy }) =>
      this.addSite({ name: `cut: ${cause}`, object: "", category: "cut", remedy }));
    const commSites = new Map([...new Set(data.threads.map(thread => thread.comm))].map(name =>
      [name, this.addSite({ name, object: "", category: "thread" })]));
    /** @type {number[]} The sites of the last stack. */
    const path = [];
    /** @type {number[]} Its nodes: the root, the thread's name, why it is cut, and then `path`. */
    const open = [];
    /** @param {number} depth */
    const closeDownTo = depth => {
      while (open.length > depth) this.end[/** @type {number} */ (open.pop())] = this.nodeCount;
    };
    /** @param {number} site @param {number} stack */
    const addNode = (site, stack) => {
      const node = this.nodeCount++;
      if (this.nodeCount >= this.site.length) this.reserve(Math.ceil(this.nodeCount * 1.25));
      this.site[node] = site;
      this.parent[node] = open.length ? open[open.length - 1] : -1;
      this.firstStack[node] = stack;
      open.push(node);
    };

    addNode(rootSite, 0);
    for (let stack = 0; stack < data.stackCount; stack++) {
      const event = this.event[stack] = reader.next();
      const thread = this.thread[stack] = reader.next();
      const stop = this.stop[stack] = reader.next();
      const samples = this.samples[stack] = reader.next();
      const period = reader.next();
      this.period[stack] = period ? period - 1 : samples * data.events[event].usualPeriod;
      let shared = path.length = reader.next();
      for (let added = reader.next(); added--;) {
        const known = successors[path.length ? path[path.length - 1] + 1 : 0];
        path.push(known[(reader.next() || known.push(reader.next())) - 1]);
      }

      const comm = /** @type {number} */ (commSites.get(data.threads[thread].comm));
      if (!stack || this.site[open[1]] !== comm || stop !== this.stop[stack - 1]) {
        closeDownTo(1);
        addNode(comm, stack);
        if (stop) addNode(cutSites[stop], stack);
        shared = 0;
      }
      closeDownTo((stop ? 3 : 2) + shared);
      while (shared < path.length) addNode(path[shared++], stack);
      this.leaf[stack] = open[open.length - 1];
    }
    closeDownTo(0);
    this.firstStack[this.nodeCount] = data.stackCount;
  }

  /** Makes only some stacks count. @param {number} event @param {number} thread -1 for all */
  choose(event, thread) {
    for (let stack = 0; stack < this.leaf.length; stack++) {
      const counts = this.event[stack] === event && (thread < 0 || this.thread[stack] === thread);
      this.samplesBefore[stack + 1] = this.samplesBefore[stack] + (counts ? this.samples[stack] : 0);
      this.periodBefore[stack + 1] = this.periodBefore[stack] + (counts ? this.period[stack] : 0);
    }
  }

  /** @param {Float64Array} before @param {number} node @returns {number} */
  weight(before, node) {
    return before[this.firstStack[this.end[node]]] - before[this.firstStack[node]];
  }

  /** @param {number} stack @returns {boolean} */
  isChosen(stack) {
    return this.samplesBefore[stack + 1] > this.samplesBefore[stack];
  }

  /** The period of the stacks that have a marked label. @param {boolean[]} marks @returns {number} */
  periodThrough(marks) {
    let period = 0;
    for (let node = 1; node < this.nodeCount;) {
      const isMarked = marks[this.labelOfSite[this.site[node]]];
      if (isMarked) period += this.weight(this.periodBefore, node);
      node = isMarked ? this.end[node] : node + 1;
    }
    return period;
  }
}

/** The nodes that one sequence of labels leads to, from the root or, if inverted, from the leaves. */
class Box {
  /** @param {Profile} profile @param {number} labelNumber @param {Box | null} parent @param {boolean} isInverted */
  constructor(profile, labelNumber, parent, isInverted) {
    this.profile = profile;
    this.labelNumber = labelNumber;
    this.label = profile.labels[labelNumber];
    this.parent = parent;
    this.isInverted = isInverted;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {boolean} */
    this.isCut = this.label.category === "cut" || (!isInverted && !!parent?.isCut);
    this.samples = 0;
    this.period = 0;
    /** The period that lies to its left. */
    this.start = 0;
    /** @type {number[]} */
    this.nodes = [];
    /** @type {number[]} If inverted: the one stack that each node counts for. */
    this.stacks = [];
    /** @type {Box[] | null} */
    this.knownChildren = null;
  }

  /** @param {Profile} profile @param {boolean} isInverted @returns {Box} */
  static root(profile, isInverted) {
    const root = new Box(profile, profile.labelOfSite[profile.site[0]], null, isInverted);
    root.add(0, -1);
    return root;
  }

  /** @param {number} node @param {number} stack -1 for all that pass through the node */
  add(node, stack) {
    const { profile } = this;
    this.nodes.push(node);
    if (stack >= 0) this.stacks.push(stack);
    this.samples += stack < 0 ? profile.weight(profile.samplesBefore, node) : profile.samples[stack];
    this.period += stack < 0 ? profile.weight(profile.periodBefore, node) : profile.period[stack];
  }

  /** @param {(node: number, stack: number) => void} visit */
  visitNextNodes(visit) {
    const { profile } = this, { parent, end } = profile;
    if (!this.isInverted) {
      for (const node of this.nodes)
        for (let child = node + 1; child < end[node]; child = end[child])
          if (profile.weight(profile.samplesBefore, child)) visit(child, -1);
    } else if (this.parent) {
      this.nodes.forEach((node, i) => parent[node] > 0 && visit(parent[node], this.stacks[i]));
    } else {
      profile.leaf.forEach((node, stack) => profile.isChosen(stack) && visit(node, stack));
    }
  }

  /** Heaviest first, and cut stacks last. @returns {Box[]} */
  get children() {
    if (this.knownChildren) return this.knownChildren;
    const { profile } = this;
    /** @type {Map<number, Box>} */
    const boxes = new Map();
    this.visitNextNodes((node, stack) => {
      const label = profile.labelOfSite[profile.site[node]];
      let box = boxes.get(label);
      if (!box) boxes.set(label, box = new Box(profile, label, this, this.isInverted));
      box.add(node, stack);
    });
    this.knownChildren = [...boxes.values()].sort((a, b) => +a.isCut - +b.isCut || b.period - a.period);
    let { start } = this;
    for (const child of this.knownChildren) {
      child.start = start;
      start += child.period;
    }
    return this.knownChildren;
  }

  /** Its source lines, heaviest first. @returns {{site: Site, period: number}[]} */
  lines() {
    const { profile } = this;
    /** @type {Map<number, number>} */
    const periods = new Map();
    this.nodes.forEach((node, i) => {
      const period = this.stacks.length ? profile.period[this.stacks[i]] : profile.weight(profile.periodBefore, node);
      periods.set(profile.site[node], (periods.get(profile.site[node]) ?? 0) + period);
    });
    return [...periods].map(([site, period]) => ({ site: profile.sites[site], period }))
      .filter(({ site }) => site.file).sort((a, b) => b.period - a.period);
  }
}
