// The list of calls, and the inspector.

const TOPICS_SHOWN = 3;

/** List the calls that match every word of the search, and put the matching topics first. */
function showCalls(summaries, chosenId) {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const isSought = (topic) => words.some((word) => topic.includes(word));
  const matches = ({ id, topics }) => words.every((word) => `${id} ${topics}`.toLowerCase().includes(word));
  const models = summaries.filter(matches).map(({ id, ended, clauses, topics }) => {
    const shown = [...new Set([...topics.filter(isSought), ...topics])].slice(0, TOPICS_SHOWN);
    return { id, ended, clauses, topics: shown };
  });
  reconcile(byId("calls"), models, drawSummary);
  byId("count").textContent = (words.length ? `${models.length} of ` : "") + counted(summaries.length, "call");
  const buttons = [...byId("calls").querySelectorAll("button")];
  makeCurrent(byId("calls"), buttons.find((button) => button.value === chosenId));
  if (buttons.length) buttons[0].tabIndex = buttons.slice(1).some((button) => button.tabIndex === 0) ? -1 : 0;
}

function drawSummary({ id, ended, clauses, topics }) {
  const button = make(
    "button",
    { value: id, tabindex: -1 },
    make("b", { class: "clipped" }, id),
    make("span", { class: ended ? "muted" : "muted live" }, ended ? counted(clauses, "clause") : "open"),
    make("span", { class: "topics clipped" }, topics.join(" \u00b7 ") || "No topics"),
  );
  return make("li", {}, button);
}

function showHeading(summary, call) {
  const chains = [...call.entities.values()].filter((entity) => entity.number).length;
  const rewritten = call.clauses.filter((clause) => clause.edits.length).length;
  const facts = [counted(call.clauses.length, "clause"), counted(chains, "chain"), `${rewritten} rewritten`];
  if (call.clauses[0]?.number) facts.push(`from clause ${call.clauses[0].number}`);
  if (!summary.ended) facts.push("in progress");
  byId("title").textContent = summary.id;
  byId("facts").textContent = facts.join(" \u00b7 ");
}

/** How far into the call a clause lies. */
function shareOf(call, number) {
  const [first, last] = [call.clauses[0].number, call.clauses.at(-1).number];
  return `${Math.round((100 * (number - first)) / (last - first || 1))}%`;
}

/** Each chain with a timeline of its mentions: the longest first, and the speakers last. */
function showChains(call) {
  const places = new Map([...call.entities.keys()].map((id) => [id, []]));
  for (const { number, mentions } of call.clauses) {
    for (const mention of mentions) places.get(mention.entity)?.push(shareOf(call, number));
  }
  const models = [...call.entities.values()]
    .map((entity) => ({ entity, count: places.get(entity.id).length, shares: [...new Set(places.get(entity.id))] }))
    .filter(({ entity, count }) => count && (entity.number || entity.speaker))
    .sort((a, b) => a.entity.speaker - b.entity.speaker || b.count - a.count || a.entity.number - b.entity.number);
  reconcile(byId("chains"), models, ({ entity, count, shares }) => {
    const timeline = make("span", { class: "timeline" });
    for (const share of shares) timeline.appendChild(make("i", {})).style.left = share;
    const attributes = { value: entity.id, title: nameOf(entity), "data-colour": colourOf(entity.number) };
    const note = `${entity.speaker ? "speaker \u00b7 " : ""}${count}\u00d7`;
    return make("li", {}, make("button", attributes, drawEntity("span", entity, note), timeline));
  });
}

/** The subtask stack and the entities in focus, as they stood after `clause`. */
function showMoment(call, clause) {
  const focus = (clause?.focus ?? []).map((id) => call.entities.get(id));
  byId("moment").textContent = clause ? [`Clause ${clause.number}`, ...clause.acts].join(" \u00b7 ") : "";
  byId("stack").replaceChildren(...(clause?.stack ?? []).map((subtask) => make("li", {}, subtask)));
  byId("focus").replaceChildren(...focus.map((entity) => drawEntity("li", entity, entity.type)));
  if (clause) byId("chains").style.setProperty("--now", shareOf(call, clause.number));
}
