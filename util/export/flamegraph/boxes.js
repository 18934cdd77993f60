// SPDX-License-Identifier: GPL-2.0-only
// The graph as a tree of boxes. A box gets its children only when somebody asks for them.

/** The nodes that one sequence of functions leads to, from the root or, if inverted, from the leaves. */
class Box {
  /** @param {Tree} tree @param {number} func @param {Box | null} parent */
  constructor(tree, func, parent) {
    this.tree = tree;
    this.func = func;
    this.about = tree.shape.profile.functions[func];
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {boolean} */
    this.isCut = this.about.heading === SITE_CUT || (!tree.isInverted && !!parent?.isCut);
    this.weight = 0;
    /** The weight that lies to its left. */
    this.start = 0;
    /** @type {number[]} */
    this.nodes = [];
    /** For each of those, the node whose samples it stands for. */
    this.origins = tree.isInverted ? [] : this.nodes;
    /** @type {Box[] | null} */
    this.knownChildren = null;
  }

  /** @param {number} node @param {number} origin */
  add(node, origin) {
    this.nodes.push(node);
    if (this.tree.isInverted) this.origins.push(origin);
    this.weight += this.tree.weigh(origin, this.tree.samples.weight);
  }

  /** @param {Weights} weights @returns {number} */
  sum(weights) {
    return sumOver(this.origins, origin => this.tree.weigh(origin, weights));
  }

  /** Its weight by what is told of each site, heaviest first. @template Key @param {(site: number) => Key} keyOf @returns {[Key, number][]} */
  divide(keyOf) {
    const { tree, nodes, origins } = this, parts = new Map();
    for (let i = 0; i < nodes.length; i++) {
      const key = keyOf(tree.shape.site[nodes[i]]);
      parts.set(key, (parts.get(key) ?? 0) + tree.weigh(origins[i], tree.samples.weight));
    }
    return [...parts].sort((a, b) => b[1] - a[1]);
  }

  /** @param {(node: number, origin: number) => void} visit */
  visitNextNodes(visit) {
    const { nodes, origins } = this, { shape, samples, isInverted, startsAtLeaves } = this.tree;
    /** @param {number} child */
    const visitChild = child => visit(child, child);
    for (let i = 0; i < nodes.length; i++) {
      if (!isInverted) {
        shape.visitChildren(nodes[i], samples.weight, visitChild);
        continue;
      }
      const next = shape.shownAt(startsAtLeaves && !this.parent ? origins[i] : shape.parent[nodes[i]]);
      if (next) visit(next, origins[i]);
    }
  }

  /** Heaviest first, and cut stacks last. @returns {Box[]} */
  get children() {
    if (this.knownChildren) return this.knownChildren;
    const { tree } = this, { boxOfFunction } = tree;
    /** @type {Box[]} */
    const children = [];
    this.visitNextNodes((node, origin) => {
      const func = tree.shape.functionAt(node);
      children[(boxOfFunction[func] ||= children.push(new Box(tree, func, this))) - 1].add(node, origin);
    });
    children.sort((a, b) => +a.isCut - +b.isCut || b.weight - a.weight);
    let { start } = this;
    for (const child of children) {
      boxOfFunction[child.func] = 0;
      child.start = start;
      start += child.weight;
    }
    return this.knownChildren = children;
  }

  /** From the root to itself. @returns {Box[]} */
  get path() {
    const path = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) path.push(box);
    return path.reverse();
  }

  /** @returns {Uint8Array} by entry: the box has it */
  entries() {
    const { first, node } = this.tree.shape.profile.entries, mask = new Uint8Array(node.length);
    for (const origin of this.origins) mask.fill(1, first[origin], first[this.tree.startsAtLeaves ? origin + 1 : this.tree.shape.end[origin]]);
    return mask;
  }
}

class Tree {
  /** @param {Shape} shape @param {Samples} samples @param {boolean} isInverted @param {number} top a function to merge into the root, or HIDDEN */
  constructor(shape, samples, isInverted, top) {
    const { entries, functions } = shape.profile;
    this.shape = shape;
    this.samples = samples;
    this.isInverted = isInverted;
    this.top = top;
    this.startsAtLeaves = isInverted && top === HIDDEN;
    /** While a box makes its children: their numbers, plus 1. */
    this.boxOfFunction = new Int32Array(functions.length);
    this.root = new Box(this, top === HIDDEN ? shape.functionAt(0) : top, null);
    if (this.startsAtLeaves) {
      for (let entry = 0, last = -1; entry < entries.node.length; entry++)
        if (samples.weight.amounts[entry] && entries.node[entry] !== last) this.root.add(0, last = entries.node[entry]);
    } else {
      for (const node of top === HIDDEN ? [0] : shape.outermost(shape.nodesOf(top)))
        if (samples.weight.through(node)) this.root.add(node, node);
    }
  }

  /** @param {number} origin @param {Weights} weights @returns {number} */
  weigh(origin, weights) {
    return this.startsAtLeaves ? weights.at(origin) : weights.through(origin);
  }

  /** As far as the path goes here. @param {number[]} functions @returns {Box} */
  follow(functions) {
    let box = this.root;
    for (const func of functions) {
      const child = box.children.find(each => each.func === func);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /** The box that holds the heaviest part of one from a tree of another shape. @param {Box} other @returns {Box} */
  counterpartOf(other) {
    const weights = other.origins.map(origin => other.tree.weigh(origin, other.tree.samples.weight));
    const heaviest = weights.reduce((best, weight, i) => weight > weights[best] ? i : best, 0);
    const node = other.nodes[heaviest], origin = other.origins[heaviest];
    /** @param {Box} box */
    const leadsThere = box => box.nodes.some((each, i) =>
      this.isInverted ? box.origins[i] === origin && each >= node : each <= node && node < this.shape.end[each]);
    let box = this.root;
    for (let child; other.parent && (child = box.children.find(leadsThere));) box = child;
    return box;
  }

  /** @param {Uint8Array} marks by site @returns {Uint8Array} by entry: it has such a site in a box below the root */
  entriesThrough(marks) {
    const { shape, root } = this, { first, node: leaves } = shape.profile.entries;
    if (!this.isInverted || this.startsAtLeaves) return shape.entriesThrough(marks, this.isInverted ? [0] : root.nodes);
    const mask = new Uint8Array(leaves.length);
    for (const origin of root.origins) {
      let node = shape.parent[origin];
      while (node && !marks[shape.site[node]]) node = shape.parent[node];
      if (node) mask.fill(1, first[origin], first[shape.end[origin]]);
    }
    return mask;
  }
}

/** The boxes of some functions, however narrow, that are in no other such box. Heaviest first. */
class Finds {
  /** @param {Tree} tree @param {Uint8Array} marks by function */
  constructor(tree, marks) {
    this.marks = marks;
    /** Of the stacks that lead to one. */
    this.weights = tree.samples.weight.keeping(tree.entriesThrough(tree.shape.sitesOf(marks)));
    /** @type {Box[]} */
    this.found = [];
    /** Boxes to look into, the most promising last. None holds a heavier find than its `most`. */
    this.open = [{ box: tree.root, most: this.weights.total }];
  }

  /** @param {Box} box */
  consider(box) {
    const most = box.sum(this.weights);
    if (most) this.open.splice(this.open.findLastIndex(each => each.most <= most) + 1, 0, { box, most });
  }

  /** @param {number} rank @returns {Box | undefined} */
  at(rank) {
    for (let next; this.found.length <= rank && (next = this.open.pop());) {
      if (next.box.parent && this.marks[next.box.func]) this.found.push(next.box);
      else next.box.children.forEach(child => this.consider(child));
    }
    return this.found[rank];
  }

  /** @param {Box | null} box @returns {number} -1 if it is none of them */
  rankOf(box) {
    if (!box?.parent || box.path.find(each => each.parent && this.marks[each.func]) !== box) return -1;
    let rank = 0;
    while (this.at(rank) && this.at(rank) !== box) rank++;
    return rank;
  }
}
