// The hierarchy as a tree that folds. The arrow keys move, open and close, and Enter selects.
import { button, count, element, fill, go, swatch } from "./elements.js";

const CHILDREN_AT_ONCE = 200;

export class CommunityTree {
  constructor(model) {
    Object.assign(this, { model, selected: -1, focused: 0, opened: new Set(), whole: new Set() });
    const onkeydown = (event) => this.onKey(event);
    this.list = element("ul", {
      class: "tree",
      role: "tree",
      "aria-label": "Communities",
      onkeydown,
    });
  }

  show(community) {
    this.selected = community;
    for (const ancestor of this.model.ancestors(community)) {
      this.opened.add(ancestor);
      const parent = this.model.parents[ancestor];
      if (ancestor - this.model.firstChild[parent + 1] >= CHILDREN_AT_ONCE) this.whole.add(parent);
    }
    this.draw(Math.max(community, 0));
  }

  draw(focused) {
    const hadFocus = this.list.contains(document.activeElement);
    this.focused = focused;
    fill(this.list, this.items(-1));
    const current = this.list.querySelector('[tabindex="0"]');
    if (hadFocus) current.focus({ preventScroll: true });
    const [box, frame] = [current, this.list].map((part) => part.getBoundingClientRect());
    if (box.top < frame.top || box.bottom > frame.bottom) {
      this.list.scrollTop += box.top - frame.top - frame.height / 3;
    }
  }

  items(parent) {
    const children = this.model.children(parent);
    const shown = this.whole.has(parent) ? children : children.slice(0, CHILDREN_AT_ONCE);
    const showAll = () => this.whole.add(parent) && this.draw(children[shown.length]);
    const more = button(`${count(children.length - shown.length)} more`, showAll, {
      class: "small",
    });
    return [
      shown.map((child) => [this.item(child), this.opened.has(child) && this.items(child)]),
      shown.length < children.length && element("li", { role: "none" }, more),
    ];
  }

  item(community) {
    const { model } = this;
    const [splits, isOpen] = [model.splits(community), this.opened.has(community)];
    // A community that never splits repeats itself down to the last level.
    if (!splits && !model.ancestors(this.selected).slice(0, -1).includes(community)) {
      this.opened.delete(community);
    }
    const toggle = (event) => {
      event.stopPropagation();
      this.toggle(community);
    };
    const arrow = splits ? (isOpen ? "▾" : "▸") : "";
    const made = element(
      "li",
      {
        role: "treeitem",
        tabindex: community === this.focused ? 0 : -1,
        "aria-level": model.depths[community] + 1,
        "aria-selected": `${community === this.selected}`,
        "aria-expanded": splits && `${isOpen}`,
        "data-community": community,
        title: `${model.path(community)}  ${model.names[community]}`,
        onclick: () => this.select(community, true),
      },
      element(
        "span",
        { class: "arrow", "aria-hidden": "true", onclick: splits ? toggle : null },
        arrow,
      ),
      swatch(model.colour(community)),
      element("span", { class: "name" }, model.names[community]),
      element("small", {}, count(model.sizes[community])),
    );
    made.style.paddingLeft = `${0.8 * model.depths[community]}em`;
    return made;
  }

  toggle(community) {
    if (!this.opened.delete(community)) this.opened.add(community);
    this.draw(community);
  }

  select(community, wasClicked = false) {
    this.wasClicked = wasClicked;
    go(this.model.communityState(community));
  }

  onKey(event) {
    if (event.target.role !== "treeitem") return;
    const { model, focused } = this;
    const order = Array.from(
      this.list.querySelectorAll("[role=treeitem]"),
      (at) => +at.dataset.community,
    );
    const step = (by) => this.draw(order[order.indexOf(focused) + by] ?? focused);
    const isOpen = this.opened.has(focused);
    const action = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      ArrowRight: () => model.splits(focused) && (isOpen ? step(1) : this.toggle(focused)),
      ArrowLeft: () =>
        isOpen ? this.toggle(focused) : this.draw(model.ancestors(focused).at(-2) ?? focused),
      Home: () => this.draw(order[0]),
      End: () => this.draw(order.at(-1)),
      Enter: () => this.select(focused),
    }[event.key];
    if (!action || event.altKey) return;
    event.preventDefault();
    action();
  }
}
