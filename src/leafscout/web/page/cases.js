// The grower's own cases, with the adviser's answers.
import { call, failureNotice } from "./api.js";
import { caseFacts, caseList } from "./case-list.js";
import { el, fill } from "./dom.js";
import { adviceParts, banner, headline, notices } from "./result.js";
import { nameOf, say } from "./words.js";

export function casesView() {
  const list = el("div");
  const load = () => fill(list, caseList("cases", {}, "no_cases", card));
  const refresh = el("button", { onclick: load }, say("refresh"));
  return el("section", {}, el("h1", {}, say("tab_cases")), refresh, load());
}

function card(one, remove) {
  const { review, diagnosis } = one;
  const who = review && say(review.label === diagnosis.label ? "confirmed" : "answered");
  async function withdraw({ target }) {
    if (!confirm(say("withdraw_confirm"))) return;
    await call(`cases/${one.id}`, { method: "DELETE" }).then(remove, (error) =>
      target.after(failureNotice(error)),
    );
  }
  return el(
    "article",
    { class: review?.advice?.urgency },
    review
      ? banner(nameOf(review.label), who, review.advice)
      : [banner(say("waiting")), notices(diagnosis)],
    review?.note && el("p", { class: "notice answer", dir: "auto" }, review.note),
    el(
      "div",
      { class: "body" },
      caseFacts("cases", one),
      el(
        "div",
        {},
        el("p", { class: "soft" }, say("model_said", { finding: headline(diagnosis) })),
        adviceParts(review ? review.advice : diagnosis.advice),
        el("div", { class: "buttons" }, el("button", { onclick: withdraw }, say("withdraw"))),
      ),
    ),
  );
}
