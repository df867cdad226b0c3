// Keeps a list of cards up to date. It touches only what has changed, so that a selection and the focus stay.
// Names and reasons go in as text. Only the server's own charts are markup.
const TIMEOUT_MS = 15000;

export async function ask(path, options) {
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS), ...options }).catch(() => {
    throw new Error("edgebear does not answer.");
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).detail ?? `The answer was ${response.status}.`);
}

// Asking for the selection makes the browser lay the page out, so that is done only when it changes.
let selection = null;
document.addEventListener("selectionchange", () => {
  selection = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
});
const isSelected = (node) => !!selection?.intersectsNode(node);

export function setText(node, text = "") {
  if (node.textContent !== text) node.textContent = text;
}

export class Card {
  constructor(summary, chartsPath) {
    this.node = document.querySelector("#card").content.firstElementChild.cloneNode(true);
    this.chartsPath = chartsPath;
    this.part("summary").textContent = summary;
    this.part("details").addEventListener("toggle", () => this.drawCharts());
  }

  part(selector) {
    return this.node.querySelector(selector);
  }

  write(texts) {
    for (const [name, text] of Object.entries(texts)) {
      // Figures change with each verdict, so they wait for someone who is copying them.
      const node = this.part(`.${name}`), mayWait = ["facts", "reasons"].includes(name) && texts.status === this.status;
      if (!mayWait || !isSelected(node)) setText(node, text);
    }
    this.status = texts.status;
  }

  async drawCharts() {
    const charts = this.part(".charts"), path = this.chartsPath();
    if (!this.part("details").open || this.asking === path || (this.drawn === path && isSelected(charts))) return;
    this.asking = path;
    let figures = "", problem = "";
    try {
      figures = await (await ask(path)).text();
      problem = figures ? "" : "There is nothing to draw yet.";
    } catch (error) {
      problem = `The charts could not be loaded. ${error.message}`;
    }
    if (this.asking !== path) return; // another span has been chosen since
    Object.assign(this, { asking: null, drawn: path, drawnAt: Date.now() });
    charts.innerHTML = figures;
    setText(this.part(".chart-problem"), problem);
  }
}

export class CardList {
  constructor(parent, make) {
    Object.assign(this, { parent, make, cards: new Map() });
  }

  // Takes [key, item] pairs in the order to show them in, which is then the Tab key's too.
  show(entries) {
    const before = this.cards;
    this.cards = new Map(entries.map(([key, item]) => [key, Object.assign(before.get(key) ?? this.make(item), { item })]));
    for (const [key, card] of before) if (!this.cards.has(key)) card.node.remove();
    const nodes = [...this.cards.values()].map((card) => card.node);
    if (nodes.some((node, index) => this.parent.children[index] !== node)) {
      // A node that is moved loses its selection and the focus, so the others move around that one.
      const selected = nodes.findIndex(isSelected);
      const fixed = selected >= 0 ? selected : nodes.findIndex((node) => node.contains(document.activeElement));
      this.parent.prepend(...nodes.slice(0, Math.max(fixed, 0)));
      this.parent.append(...nodes.slice(fixed + 1));
    }
    return [...this.cards.values()];
  }
}
