
// A list of any length, of which only the rows in view are in the document.

const ROW_HEIGHT = 22;

class List {
  /** Each has a `render` function, and may have a `place` to go to and a `className`. */
  items = [];
  chosen = null;

  constructor(scroller) {
    this.scroller = scroller;
    scroller.addEventListener("scroll", () => this.draw());
    addEventListener("resize", () => this.draw());
  }

  /** Shows these items, with the one for `place` in view. */
  show(items, place) {
    this.items = items;
    this.chosen = place;
    this.scroller.firstChild.style.height = `${items.length * ROW_HEIGHT}px`;
    const top = items.findIndex((item) => item.place === place) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;
    if (top >= 0 && (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight)) {
      const isNear = top > scrollTop - 3 * ROW_HEIGHT && top < scrollTop + clientHeight + 2 * ROW_HEIGHT;
      const edge = top < scrollTop ? 0 : clientHeight - ROW_HEIGHT;
      const above = place.startsWith("frame") ? 0 : clientHeight * 0.7;
      this.scroller.scrollTop = top - (isNear ? edge : above);
    }
    this.draw();
  }

  /** The place of the item before or after the chosen one. */
  step(by) {
    const places = this.items.map((item) => item.place).filter(Boolean);
    return places[places.indexOf(this.chosen) + by];
  }

  draw() {
    const first = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
    const count = Math.ceil(this.scroller.clientHeight / ROW_HEIGHT) + 1;
    const rows = this.items.slice(first, first + count).map((item, at) => {
      const isChosen = item.place === this.chosen;
      const className = `row ${item.className ?? ""} ${isChosen ? "chosen" : ""}`;
      const row = element("div", { className, role: "option", ariaSelected: isChosen }, item.render());
      row.style.top = `${(first + at) * ROW_HEIGHT}px`;
      row.onclick = (event) => {
        if (item.place && !event.target.closest("a, .fold[role]")) location.hash = item.place;
      };
      return row;
    });
    this.scroller.firstChild.replaceChildren(...rows);
  }
}
