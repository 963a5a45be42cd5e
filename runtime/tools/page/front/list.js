// A list of any length, of which only the rows in view are in the document.

/**
 * @typedef {object} Item
 * @property {(signal: AbortSignal) => Child} render The signal is aborted when it leaves the view.
 * @property {() => Changes} [choose] What choosing it does to the address.
 * @property {string} [key] Tells it from the other items.
 * @property {string} [className]
 * @property {number} [height]
 * @property {string} [parent] The key of the item that folds this one away.
 * @property {boolean} [holds] Whether it has items to fold away.
 * @property {boolean} [startsFolded]
 */

const ROW_HEIGHT = 22;

class List {
  /** @type {Item[]} */
  all = [];
  /** @type {Item[]} Those that are not folded away. */
  items = [];
  /** Where each of those starts, and then the end. */
  tops = [0];
  /** @type {string | undefined} */
  chosen;
  /** @type {Set<string | undefined>} */
  folded = new Set();
  /** @type {Map<Item, {row: HTMLElement, shown: AbortController}>} */
  drawn = new Map();

  /** @param {HTMLElement} scroller */
  constructor(scroller) {
    this.scroller = scroller;
    this.rows = /** @type {HTMLElement} */ (scroller.firstElementChild);
    scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(scroller);
  }

  /**
   * Shows these items, with the chosen one in view.
   * @param {Item[]} all
   * @param {string | undefined} chosen
   */
  show(all, chosen) {
    if (all !== this.all) this.scroller.scrollTop = 0;
    [this.all, this.chosen] = [all, chosen];
    this.fold();
    this.tops = [0];
    for (const [at, item] of this.items.entries()) {
      this.tops.push(this.tops[at] + (item.height ?? ROW_HEIGHT));
    }
    this.rows.style.height = `${this.tops.at(-1)}px`;
    const at = this.position();
    const { scrollTop, clientHeight } = this.scroller;
    const [top, bottom] = [this.tops[at], this.tops[at + 1]];
    if (at >= 0 && (top < scrollTop || bottom > scrollTop + clientHeight)) {
      const isNear = bottom > scrollTop - ROW_HEIGHT && top < scrollTop + clientHeight + ROW_HEIGHT;
      const edge = top < scrollTop ? top : bottom - clientHeight;
      const above = this.items[at].className === "title" ? 0 : clientHeight / 2;
      this.scroller.scrollTop = isNear ? edge : top - above;
    }
    this.draw();
  }

  /** The address lists the items that are not as they start. What holds the chosen one is open. */
  fold() {
    const toggled = new Set(address.get("folded")?.split(","));
    const isFolded = (/** @type {Item} */ it) => toggled.has(it.key ?? "") !== !!it.startsFolded;
    this.folded = new Set(this.all.filter((it) => it.holds && isFolded(it)).map((it) => it.key));
    const parents = new Map(this.all.map((item) => [item.key, item.parent]));
    for (let key = this.chosen && parents.get(this.chosen); key; key = parents.get(key)) {
      this.folded.delete(key);
    }
    const hiding = new Set(this.folded);
    this.items = this.all.filter((item) => !(hiding.has(item.parent) && hiding.add(item.key)));
  }

  position() {
    return this.chosen === undefined ? -1 : this.items.findIndex((it) => it.key === this.chosen);
  }

  /** Chooses the item that is this many rows away, or the nearest that can be chosen. */
  step(/** @type {number} */ by) {
    const at = this.position();
    const stops = this.items.filter((item, other) => item.choose || other === at);
    const from = at >= 0 ? stops.indexOf(this.items[at]) : -1;
    const next = stops[Math.max(0, Math.min(stops.length - 1, from + by))];
    if (next?.choose) adjust(next.choose());
  }

  /** @param {Item} item */
  toggle(item) {
    const toggled = new Set(address.get("folded")?.split(","));
    toggled.delete(item.key ?? "");
    if (this.folded.has(item.key) === !!item.startsFolded) toggled.add(item.key ?? "");
    adjust({ ...item.choose?.(), folded: [...toggled].join() });
  }

  /** Folds or unfolds the chosen item. With nothing to fold, it goes to what holds that. */
  setFolded(/** @type {boolean} */ isFolded) {
    const item = this.items[this.position()];
    const parent = item?.parent ? this.items.find((it) => it.key === item.parent) : null;
    if (item?.holds && this.folded.has(item.key) !== isFolded) this.toggle(item);
    else if (isFolded && parent?.choose) adjust(parent.choose());
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = lastEarly(this.tops, (top) => top <= scrollTop);
    const last = lastEarly(this.tops, (top) => top <= scrollTop + clientHeight);
    const inView = this.items.slice(first, last + 1);
    for (const [item, { row, shown }] of this.drawn) {
      if (inView.includes(item)) continue;
      shown.abort();
      row.remove();
      this.drawn.delete(item);
    }
    /** @type {HTMLElement | null} */
    let previous = null;
    for (const [at, item] of inView.entries()) {
      /** @type {HTMLElement} */
      const row = this.drawn.get(item)?.row ?? this.add(item, previous);
      const isChosen = item.key !== undefined && item.key === this.chosen;
      row.style.top = `${this.tops[first + at]}px`;
      row.id = `row-${first + at}`;
      row.ariaSelected = String(isChosen);
      row.classList.toggle("chosen", isChosen);
      row.querySelector(".fold")?.replaceChildren(this.mark(item));
      if (isChosen) this.scroller.setAttribute("aria-activedescendant", row.id);
      previous = row;
    }
  }

  /** @param {Item} item */
  mark(item) {
    return item.holds ? (this.folded.has(item.key) ? "▸" : "▾") : "";
  }

  /**
   * @param {Item} item
   * @param {HTMLElement | null} previous
   */
  add(item, previous) {
    const shown = new AbortController();
    const row = box(`row ${item.className ?? ""}`, item.render(shown.signal));
    row.role = "option";
    row.style.height = `${item.height ?? ROW_HEIGHT}px`;
    // The list is one stop for Tab. The details have the same links.
    for (const inner of row.querySelectorAll("a")) inner.tabIndex = -1;
    row.onclick = ({ target }) => {
      if (!(target instanceof Element) || target.closest("a")) return;
      if (item.holds && (target.closest(".fold") || !item.choose)) this.toggle(item);
      else if (item.choose) go(item.choose());
    };
    this.rows.insertBefore(row, previous ? previous.nextSibling : this.rows.firstChild);
    this.drawn.set(item, { row, shown });
    return row;
  }
}

/** Where a row shows whether it is folded. */
const foldMark = () => span("fold");
