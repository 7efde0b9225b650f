// The parts of a diagnosis, which the check, case and review views put together.
import { el, fold, list } from "./dom.js";
import { settings } from "./settings.js";
import { chance, local, nameOf, percent, say } from "./words.js";

export function headline({ status, label, in_play, diseases }) {
  if (label) return nameOf(label);
  if (status === "unsure") return say(in_play.length || diseases.length ? "unsure" : "retake");
  return say(status === "not_tomato_leaf" && !settings.tomato ? "not_the_crop" : status);
}

export function tone({ status, advice }) {
  return status === "unsure" && advice?.urgency !== "today" ? "unsure" : advice?.urgency;
}

export function banner(title, detail, advice) {
  const urgency = advice && el("b", { class: "urgency" }, say(`urgency_${advice.urgency}`));
  return el(
    "div",
    { class: "verdict" },
    el("h2", { tabindex: -1 }, title),
    (detail || urgency) && el("p", {}, detail && el("span", {}, detail), urgency),
  );
}

export function likelihood({ confidence }) {
  return confidence && say("likely", { percent: chance(confidence) });
}

export function notices({ label, diseases, advice, retake, error }) {
  const names = diseases
    .filter((disease) => disease !== label)
    .map(nameOf)
    .join("; ");
  return [
    names && el("p", { class: "notice" }, el("b", {}, say("on_leaves", { names }))),
    advice?.warning && warning(local(advice.warning)),
    retake && !advice && el("p", { class: "notice" }, local(retake)),
    error &&
      el("p", { class: "notice" }, say("unreadable_help"), el("small", { lang: "en" }, error)),
  ];
}

export function chances(candidates) {
  return candidates.map(({ label, probability }) =>
    gauge(probability, nameOf(label), chance(probability)),
  );
}

export function measurements({ severity, leaves }) {
  const leafLine = (leaf) =>
    [
      leaf.label ? nameOf(leaf.label) : say("unsure"),
      likelihood(leaf),
      leaf.severity >= 1 && severityText(leaf.severity),
    ]
      .filter(Boolean)
      .join(" · ");
  return [
    severity !== null && gauge(severity / 100, severityText(severity)),
    leaves.length > 0 && fold(say("leaves"), list("ol", leaves.map(leafLine))),
  ];
}

export function adviceParts(advice) {
  if (!advice) return [];
  const link = (url) =>
    el("a", { href: url, target: "_blank", rel: "noreferrer" }, new URL(url).host);
  return [
    el("h3", {}, say("do_now")),
    list("ol", advice.now.map(local)),
    el("h3", {}, say("check")),
    advice.conditions.map((condition) =>
      advice.conditions.length > 1
        ? fold(local(condition.name), explain(condition))
        : explain(condition),
    ),
    advice.prevent.length > 0 && fold(say("prevent"), list("ul", advice.prevent.map(local))),
    fold(say("sources"), list("ul", advice.sources.map(link))),
  ];
}

/** Its first sentence, which unfolds to the check: whole, it would fill a phone's screen. */
function warning(text) {
  const [first, ...rest] = text.split(/(?<=[.।]) /);
  return Object.assign(fold(first, rest.join(" ")), { className: "notice alarm" });
}

function explain({ cause, signs, look_alikes, check }) {
  const names = look_alikes.map(local).join("; ");
  return [
    el("p", {}, local(signs)),
    el("p", {}, el("b", {}, local(check))),
    names && el("p", {}, say("look_alikes", { names })),
    el("p", { class: "soft" }, say("cause", { cause: local(cause) })),
  ];
}

function severityText(severity) {
  return say("severity", { percent: percent(severity / 100) });
}

function gauge(share, name, figure) {
  const bar = el("div", { class: "gauge" }, el("span", { style: { width: `${100 * share}%` } }));
  return el("div", { class: "chance" }, el("span", {}, name), el("span", {}, figure), bar);
}
