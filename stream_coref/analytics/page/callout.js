// What a mention refers to: a card beside it, and an arc to its antecedent.

const UNLINKED = {
  new: "Introduced here.",
  linked: "Its antecedent came before these events.",
  non_referring: "Refers to nothing.",
  unresolved: "No antecedent was found as it was said.",
};

/** Explain the mention that `element` shows, or none. */
function explain(call, element) {
  const [callout, arc, mention] = [byId("callout"), byId("arc"), element?.mention];
  document.querySelector('[aria-describedby="callout"]')?.removeAttribute("aria-describedby");
  callout.hidden = !mention;
  arc.classList.remove("drawn");
  markEntity("lit", mention?.entity);
  if (!mention) return;

  const entity = call.entities.get(mention.entity);
  const antecedent = mention.antecedent && byId(`mention-${mention.antecedent.join("-")}`);
  element.setAttribute("aria-describedby", "callout");
  callout.dataset.colour = arc.dataset.colour = colourOf(mention.number);
  callout.replaceChildren(
    ...(entity ? [drawEntity("p", entity, entity.speaker ? "speaker" : entity.type)] : []),
    ...(mention.antecedent ? describeLink(mention, antecedent) : [make("p", {}, UNLINKED[mention.status])]),
  );
  place(callout, boxOf(element), boxOf(element.closest(".line")));
  if (antecedent) drawArc(arc, boxOf(element), boxOf(antecedent));
}

function describeLink(mention, antecedent) {
  const percent = `${Math.round(100 * mention.confidence)}%`;
  const bar = make("i", {});
  bar.style.setProperty("--share", percent);
  const quote = antecedent ? [make("q", {}, antecedent.textContent), " in "] : [];
  return [
    make("p", {}, "Refers to ", quote, `clause ${mention.antecedent[0]}`),
    make("p", { class: "confidence" }, make("span", { class: "muted" }, "Confidence"), bar, make("b", {}, percent)),
  ];
}

/** The element's first line, measured from the top of the transcript. */
function boxOf(element) {
  const [box, frame] = [element.getClientRects()[0], byId("scroller").getBoundingClientRect()];
  const top = box.top - frame.top + byId("scroller").scrollTop;
  return { x: box.left - frame.left + box.width / 2, top, bottom: top + box.height };
}

/** Below the mention, and below its rewrite too if that is near; above, where there is no room. */
function place(callout, box, line) {
  const { clientWidth, clientHeight, scrollTop } = byId("scroller");
  const below = line.bottom - box.bottom < 48 ? line.bottom : box.bottom + 8;
  const fitsBelow = below + callout.offsetHeight + 8 < scrollTop + clientHeight;
  callout.style.top = `${fitsBelow ? below : box.top - callout.offsetHeight - 8}px`;
  callout.style.left = `${Math.max(8, Math.min(box.x - 24, clientWidth - callout.offsetWidth - 8))}px`;
}

function drawArc(arc, from, to) {
  const sameLine = to.bottom > from.top;
  const y = sameLine ? to.top : to.bottom;
  const [rise, arrival] = sameLine ? [from.top - 18, y - 18] : [(from.top + y) / 2, (from.top + y) / 2];
  arc.firstChild.setAttribute("d", `M${from.x} ${from.top} C${from.x} ${rise} ${to.x} ${arrival} ${to.x} ${y}`);
  arc.lastChild.setAttribute("transform", `translate(${to.x} ${y})`);
  arc.classList.add("drawn");
}
