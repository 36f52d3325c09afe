// The transcript. Offsets count code points, so text is cut as an array of them, never as a UTF-16 string.

function showTranscript(call) {
  const models = call.clauses.map((clause, index) => ({
    ...clause,
    movesStack: String(clause.stack) !== String(call.clauses[index - 1]?.stack ?? ""),
    mentions: clause.mentions.map((mention) => ({ ...mention, number: call.entities.get(mention.entity)?.number })),
  }));
  reconcile(byId("transcript"), models, drawClause);
}

function drawClause(clause) {
  const line = make(
    "div",
    { class: "line" },
    make("span", { class: "speaker clipped", title: clause.speaker }, clause.speaker),
    make("p", { class: "said", dir: "auto" }, clause.text === null ? drawOffsets(clause) : drawText(clause)),
    make("span", { class: "when muted" }, clause.start_ms === null ? clause.number : formatTime(clause.start_ms)),
    clause.text !== null && clause.edits.length ? drawRewrite(clause) : null,
  );
  const subtask = clause.movesStack ? make("p", { class: "subtask" }, clause.stack.join(" \u203a ")) : null;
  return make("li", { class: "clause", id: `clause-${clause.number}`, tabindex: -1 }, subtask, line);
}

/** Mentions come by start, the outer one first. One that straddles the end of another is cut short there. */
function drawText(clause) {
  const characters = [...clause.text];
  const whole = make("span", {});
  const open = [{ element: whole, end: characters.length }];
  let at = 0;
  const advanceTo = (offset) => {
    if (offset > at) open.at(-1).element.append(characters.slice(at, offset).join(""));
    at = Math.max(at, offset);
  };
  const closeBefore = (offset) => {
    for (; open.length > 1 && open.at(-1).end <= offset; open.pop()) advanceTo(open.at(-1).end);
    advanceTo(offset);
  };
  for (const mention of clause.mentions) {
    closeBefore(mention.start);
    const element = drawMention(clause, mention);
    open.at(-1).element.append(element);
    open.push({ element, end: Math.min(mention.end, open.at(-1).end) });
  }
  closeBefore(characters.length);
  return whole;
}

/** Events without text still tell where each mention lies. */
function drawOffsets(clause) {
  if (!clause.mentions.length) return make("span", { class: "muted" }, "Text withheld");
  const draw = (mention) => drawMention(clause, mention, `${mention.start}\u2013${mention.end}`);
  return clause.mentions.flatMap((mention) => [draw(mention), "  "]);
}

function drawMention(clause, mention, text) {
  const attributes = {
    class: "mention",
    id: `mention-${clause.number}-${mention.start}-${mention.end}-${mention.kind}`,
    tabindex: -1,
    "data-entity": mention.entity,
    "data-kind": mention.kind,
    "data-status": mention.status,
    "data-number": mention.number,
    "data-colour": colourOf(mention.number),
  };
  return Object.assign(make("span", attributes, text), { mention });
}

function drawRewrite(clause) {
  const characters = [...clause.text];
  const rewrite = make("p", { class: "rewrite", dir: "auto" });
  let at = 0;
  for (const [start, end, text] of clause.edits) {
    const replaced = clause.mentions.find((mention) => start <= mention.start && mention.end <= end);
    rewrite.append(characters.slice(at, start).join(""));
    rewrite.append(make("ins", { "data-colour": colourOf(replaced?.number) }, text));
    at = end;
  }
  rewrite.append(characters.slice(at).join(""));
  return rewrite;
}

function formatTime(milliseconds) {
  const YEAR = 365 * 86_400_000; // longer than any call, so a larger time counts from 1970
  if (milliseconds > YEAR) return new Date(milliseconds).toLocaleTimeString();
  const seconds = Math.floor(Math.max(milliseconds, 0) / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** Give a class to the mentions of one entity, and take it from all others. */
function markEntity(className, entity) {
  for (const element of byId("transcript").querySelectorAll(`.${className}`)) element.classList.remove(className);
  if (entity == null) return;
  const mentions = byId("transcript").querySelectorAll(`[data-entity="${CSS.escape(entity)}"]`);
  for (const element of mentions) element.classList.add(className);
}
