// Follow the rulebook that web/rulebook.py wrote. No bound and no advice is in this file.
import { answerFigures, softmax } from "./figures.js";

export function firstOutcome(rules, figures) {
  function holds([name, sign, bound]) {
    if (!(name in figures)) throw new Error(`a rule needs the figure "${name}"`);
    return sign === "<" ? figures[name] < bound : figures[name] > bound;
  }
  return rules.find(({ when }) => when.every(holds)).outcome;
}

/** The fields of the standard result that come from the model. */
export function judge(outputs, flaw, book) {
  const ranked = softmax(outputs.logits, book.temperature)
    .map((probability, index) => ({ label: book.labels[index], probability }))
    .sort((a, b) => b.probability - a.probability);
  const bestFirst = ranked.map(({ probability }) => probability);
  const verdict = firstOutcome(
    book.verdicts[flaw ?? "none"],
    answerFigures(bestFirst, outputs, book.subjects),
  );
  let enough = 0;
  for (let mass = 0; mass < book.in_play.mass; enough++) mass += bestFirst[enough];
  const candidates = ranked
    .slice(0, book.candidates)
    .map(({ label, probability }) => ({ label, probability: Number(probability.toFixed(4)) }));
  const count = Math.min(Math.max(enough, book.in_play.least), verdict.in_play);
  const labels = candidates.slice(0, count).map(({ label }) => label);
  const sure = verdict.status === "diagnosed";
  const warn = candidates.some(
    ({ label, probability }, rank) =>
      label === book.warning.label && (rank < count || probability >= book.warning.from),
  );
  return {
    status: verdict.status,
    label: sure ? labels[0] : null,
    confidence: sure ? candidates[0].probability : null,
    candidates,
    in_play: sure ? [] : labels,
    diseases: sure ? labels.filter((label) => label !== "healthy") : [],
    retake: book.retake[verdict.retake] ?? null,
    advice: lookUpAdvice(labels, warn, book),
  };
}

function lookUpAdvice(labels, warn, book) {
  const numbers = labels.map((label) => book.labels.indexOf(label)).sort((a, b) => a - b);
  const entry = book.advice[numbers.join(",") + (warn ? "!" : "")];
  if (!entry) return null;
  const [urgency, ...lists] = entry;
  const [[warning = null], now, prevent, sources] = lists.map((list) =>
    list.map((number) => book.texts[number]),
  );
  return {
    urgency,
    warning,
    conditions: labels.map((label) => book.conditions[label]),
    now,
    prevent,
    sources,
  };
}
