// The page's state, and what the pointer and the keys do to it.

const NO_CALL = { clauses: [], entities: new Map() };
const source = document.documentElement.dataset.mode === "live" ? liveSource : reportSource;
const transcript = byId("transcript");
const state = {
  summaries: [],
  chosenId: new URLSearchParams(location.hash.slice(1)).get("call"),
  shown: null, // the summary of `call`
  call: NO_CALL,
  pinned: null, // the entity that is singled out
  loading: false,
};

const currentClause = () => transcript.querySelector('[aria-current="true"]');
const pointedAt = () => [...transcript.querySelectorAll(".mention:hover")].at(-1) ?? document.activeElement;

/** Whether the reader is at the end of the call, and so should move along with it. */
function isAtLatest() {
  const end = transcript.lastElementChild;
  const inSight = !end || end.getBoundingClientRect().top < byId("scroller").getBoundingClientRect().bottom;
  return inSight && currentClause() === end && !pointedAt().mention;
}

/** Bring the page up to date with the summaries and the choice of call. */
async function refresh() {
  state.chosenId ??= state.summaries[0]?.id ?? null;
  showCalls(state.summaries, state.chosenId);
  const summary = state.summaries.find(({ id }) => id === state.chosenId);
  if (!summary) return showCall(null, NO_CALL);
  if (state.loading || (summary.id === state.shown?.id && summary.revision === state.shown.revision)) return;
  state.loading = true;
  const call = await source.load(summary).catch(() => null); // the next news brings another try
  state.loading = false;
  if (!call) return;
  if (summary.id === state.chosenId) {
    showCall(summary, { ...call, entities: new Map(call.entities.map((entity) => [entity.id, entity])) });
  }
  refresh(); // either may have changed meanwhile
}

function showCall(summary, call) {
  const same = summary?.id === state.shown?.id;
  const before = currentClause();
  const follows = same ? isAtLatest() : !summary?.ended;
  const focused = transcript.contains(document.activeElement) ? document.activeElement.id : null;
  Object.assign(state, { shown: summary, call });

  document.body.classList.toggle("vacant", !summary);
  byId("empty").hidden = Boolean(summary);
  byId("empty").textContent = state.chosenId === null ? source.nothingYet : "This call is not here, or no longer.";
  showHeading(summary ?? { id: "" }, call);
  showTranscript(call);
  showChains(call);
  pin(same ? state.pinned : null);
  const clause = follows ? transcript.lastElementChild : (same && byId(before?.id)) || transcript.firstElementChild;
  chooseClause(clause);
  if (follows || !same) byId("scroller").scrollTop = follows ? byId("scroller").scrollHeight : 0;
  if (focused) ((same && focused.startsWith("mention") && byId(focused)) || clause)?.focus({ preventScroll: true });
  explain(call, pointedAt());
}

function chooseCall(id) {
  state.chosenId = id;
  history.replaceState(null, "", `#${new URLSearchParams({ call: id })}`);
  refresh();
}

function chooseClause(element) {
  makeCurrent(transcript, element);
  showMoment(state.call, element?.model);
}

function pin(entity) {
  state.pinned = entity;
  markEntity("pinned", entity);
  for (const button of byId("chains").querySelectorAll("button")) button.ariaPressed = button.value === entity;
}

const togglePin = (entity) => pin(entity === state.pinned ? null : entity);
const openSidebar = (open) => byId("show-calls").setAttribute("aria-expanded", open);

function stepCall(step) {
  const buttons = [...byId("calls").querySelectorAll("button")];
  const button = buttons[buttons.findIndex(({ value }) => value === state.chosenId) + step];
  if (!button) return;
  if (byId("sidebar").contains(document.activeElement)) button.focus();
  button.scrollIntoView({ block: "nearest" });
  chooseCall(button.value);
}

function stepDown(step) {
  if (byId("sidebar").contains(document.activeElement)) stepCall(step);
  else currentClause()?.[step > 0 ? "nextElementSibling" : "previousElementSibling"]?.focus();
}

function stepMention(step) {
  const stops = [...transcript.querySelectorAll('.mention, [aria-current="true"]')];
  const from = stops.indexOf(document.activeElement.mention ? document.activeElement : currentClause());
  const ahead = step > 0 ? stops.slice(from + 1) : stops.slice(0, from).reverse();
  ahead.find((element) => element.mention)?.focus();
}

function clear() {
  pin(null);
  openSidebar(false);
  currentClause()?.focus({ preventScroll: true });
  explain(state.call, null);
}

const KEYS = {
  ArrowDown: () => stepDown(1),
  ArrowUp: () => stepDown(-1),
  ArrowRight: () => stepMention(1),
  ArrowLeft: () => stepMention(-1),
  Home: () => transcript.firstElementChild?.focus(),
  End: () => transcript.lastElementChild?.focus(),
  "]": () => stepCall(1),
  "[": () => stepCall(-1),
  "/": () => (openSidebar(true), byId("search").focus()),
  "?": () => byId("keys").togglePopover(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("sign-in").open) return;
  if (key === "Escape") clear();
  else if (key === "Enter" && target.mention) togglePin(target.mention.entity);
  else if (key === "Enter" && target === byId("search")) byId("calls").querySelector("button")?.click();
  else if (Object.hasOwn(KEYS, key) && (target !== byId("search") || key === "ArrowDown")) {
    event.preventDefault();
    KEYS[key]();
  }
});

transcript.addEventListener("focusin", ({ target }) => {
  chooseClause(target.closest(".clause"));
  explain(state.call, target);
});
transcript.addEventListener("mouseover", ({ target }) => explain(state.call, target));
transcript.addEventListener("mouseleave", () => explain(state.call, document.activeElement));
transcript.addEventListener("click", ({ target }) => target.mention?.number && togglePin(target.mention.entity));

byId("search").addEventListener("input", refresh);
byId("show-calls").addEventListener("click", ({ target }) => openSidebar(target.ariaExpanded !== "true"));
byId("calls").addEventListener("click", ({ target }) => {
  if (!target.closest("button")) return;
  openSidebar(false);
  chooseCall(target.closest("button").value);
});
byId("chains").addEventListener("click", ({ target }) => {
  togglePin(target.closest("button")?.value ?? null);
  transcript.querySelector(".pinned")?.scrollIntoView({ block: "nearest" });
});

function addSwitch(id, on, apply) {
  byId(id).ariaPressed = on;
  byId(id).addEventListener("click", () => {
    byId(id).ariaPressed = on = !on;
    apply(on);
  });
}

addSwitch("show-rewrites", true, (on) => document.body.classList.toggle("no-rewrites", !on));
addSwitch("dark", matchMedia("(prefers-color-scheme: dark)").matches, (on) => {
  document.documentElement.dataset.theme = on ? "dark" : "light";
});

source.watch((summaries, status) => {
  state.summaries = summaries;
  if (byId("status").textContent !== status) byId("status").textContent = byId("status").dataset.state = status;
  refresh();
});
