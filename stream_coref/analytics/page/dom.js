// The scripts of this folder are joined into one module. Text enters the page through `make` and `textContent` alone.

const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value);
  for (const child of children.flat()) if (child != null) element.append(child);
  return element;
}

/** Give `list` a child for each model. Children whose model is unchanged stay put, and so keep the focus. */
function reconcile(list, models, draw) {
  const keys = models.map((model) => JSON.stringify(model));
  const wanted = new Set(keys);
  const kept = new Map();
  for (const child of [...list.children]) wanted.has(child.key) ? kept.set(child.key, child) : child.remove();
  let next = list.firstElementChild;
  keys.forEach((key, index) => {
    const child = kept.get(key) ?? Object.assign(draw(models[index]), { key, model: models[index] });
    if (child === next) next = next.nextElementSibling;
    else list.insertBefore(child, next);
  });
}

/** Make `chosen` the list's current item, and its one stop for the Tab key. */
function makeCurrent(list, chosen) {
  for (const element of list.querySelectorAll('[aria-current="true"]')) {
    element.removeAttribute("aria-current");
    element.tabIndex = -1;
  }
  chosen?.setAttribute("aria-current", "true");
  chosen?.setAttribute("tabindex", 0);
}

const COLOURS = 8;
const colourOf = (number) => (number ? (number - 1) % COLOURS : "none");
const nameOf = (entity) => entity.label ?? `Entity ${entity.id}`;

function drawEntity(tag, entity, note) {
  return make(
    tag,
    { class: "entity", "data-colour": colourOf(entity.number) },
    make("span", { class: "badge" }, entity.number),
    make("span", { class: "clipped" }, nameOf(entity)),
    make("span", { class: "muted" }, note),
  );
}
