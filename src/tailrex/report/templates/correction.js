// Correcting a fact, which rejects it and accepts another.

const corrector = byId("correction").querySelector("form");
const SIDES = ["head", "tail"];
let correcting;

function openCorrection(item) {
  const { relation, stated } = corrector.elements;
  const [earlier, byName] = [correctionOf(item.fact), (a, b) => a.text.localeCompare(b.text)];
  correcting = item;
  if (!relation.length) relation.append(...Array.from(relations, ([id, { name }]) => new Option(name, id)).sort(byName));
  relation.value = (earlier ?? item.fact).relation;
  for (const side of SIDES) corrector.elements[side].value = entityLabel((earlier ?? item.fact)[side]);
  stated.checked = earlier ? isVouched(earlier) : !isSuggested(item.row);
  byId("correction-evidence").replaceChildren(...(item.fact.evidence ?? []).slice(0, 1).map(quotation));
  checkCorrection();
  byId("correction").showModal();
  relation.focus();
}

/** What the form says. A name that the page does not know is taken as an id. */
function corrected() {
  const fact = { relation: corrector.elements.relation.value };
  for (const side of SIDES) {
    const text = corrector.elements[side].value.trim();
    fact[side] = entitiesCalled(text)[0]?.id ?? text;
    fact[`${side}_name`] = entityName(fact[side]);
  }
  return fact;
}

function checkCorrection() {
  const [fact, old] = [corrected(), correcting.fact];
  const meanings = SIDES.map((side) => entitiesCalled(corrector.elements[side].value.trim()).length);
  const turned = relations.get(fact.relation).symmetric && keyOf({ ...fact, head: fact.tail, tail: fact.head });
  const fault =
    (!(fact.head && fact.tail) && "Name both entities.") ||
    (meanings.some((count) => count > 1) && "Several entities have that name. Choose one from the list.") ||
    (fact.head === fact.tail && "The head and the tail are the same.") ||
    (keyOf(fact) === keyOf(old) && "Change the relation, the direction or an entity.") ||
    (turned === keyOf(old) && "This relation holds both ways, so that is the same fact.");
  const strangers = SIDES.filter((_, index) => !meanings[index]).map((side) => ` "${fact[side]}" is not in this page, and is taken as an id.`);
  const earlier = decisions.get(keyOf(fact))?.filter(({ decision }) => decision === "reject") ?? [];
  const replaced = earlier.map((record) => ` It replaces: ${signed(record)}.`);
  byId("correction-result").textContent = fault || [`Accepts: ${inWords(fact)}.`, ...strangers, ...replaced].join("");
  byId("correct").disabled = Boolean(fault);
}

function swapEnds() {
  const { head, tail } = corrector.elements;
  [head.value, tail.value] = [tail.value, head.value];
  checkCorrection();
}

/** The passages of `old` that mention both ends of `fact`, marked for those. */
function movedEvidence(old, fact) {
  const spanIn = (sentence, side) => {
    const same = SIDES.find((each) => old[each] === fact[side]);
    if (same) return sentence[`${same}_span`];
    const [name, at] = [endName(fact, side), sentence.text.indexOf(endName(fact, side))];
    const start = [...sentence.text.slice(0, at)].length;
    return at < 0 ? null : [start, start + [...name].length];
  };
  const moved = (old.evidence ?? []).map((sentence) => {
    return { ...sentence, score: undefined, head_span: spanIn(sentence, "head"), tail_span: spanIn(sentence, "tail") };
  });
  return moved.filter(({ head_span, tail_span }) => head_span && tail_span);
}

function saveCorrection() {
  const [fact, { fact: old, row }] = [corrected(), correcting];
  const [place, decided_at] = [shown.matches.indexOf(row), now()];
  const accepting = { evidence: movedEvidence(old, fact), stated: corrector.elements.stated.checked, decided_at };
  const pairs = [...redeciding(old, "reject", { corrected_to: tripleOf(fact), decided_at }), deciding(fact, "accept", accepting)];
  byId("correction").close();
  apply(pairs, `Corrected to ${inWords(fact)}`, row);
  focusOn(place);
}

/** `deciding`, which also withdraws a correction that the fact had. The two records of one share their time. */
function redeciding(fact, decision, details = {}) {
  const earlier = correctionOf(fact);
  const isKept = earlier && details.corrected_to && keyOf(details.corrected_to) === keyOf(earlier);
  const isWithdrawn = earlier && !isKept && earlier.decided_at === decisions.get(keyOf(fact)).at(-1).decided_at;
  return [deciding(fact, decision, details), ...(isWithdrawn ? [deciding(earlier, null)] : [])];
}
