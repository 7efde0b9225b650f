// The adviser's queue.
import { call, form } from "./api.js";
import { caseFacts, caseList } from "./case-list.js";
import { el, fill } from "./dom.js";
import { banner, chances, headline, likelihood, notices, tone } from "./result.js";
import { settings } from "./settings.js";
import { language, nameOf, say } from "./words.js";

export function reviewView() {
  const body = el("div");
  const done = el("p", { role: "status" });
  const buttons = ["waiting", "reviewed"].map((state) =>
    el("button", { value: state, onclick: () => show(state) }, say(`queue_${state}`)),
  );

  function show(state) {
    for (const button of buttons) button.ariaPressed = String(button.value === state);
    function queueCard(one, remove) {
      const node = card(one, (answered) => {
        fill(done, say("answer_sent", { number: one.id }));
        const next = state === "waiting" ? node.nextElementSibling : queueCard(answered, remove);
        if (state === "waiting") remove();
        else node.replaceWith(next);
        next?.querySelector("h2").focus();
      });
      return node;
    }
    const help = state === "waiting" && el("p", { class: "soft" }, say("queue_help"));
    fill(body, help, caseList("review", { state }, "queue_empty", queueCard));
  }

  show("waiting");
  return el(
    "section",
    {},
    el("h1", {}, say("tab_review")),
    el("div", { class: "buttons" }, buttons),
    done,
    body,
  );
}

function card(one, onAnswered) {
  const { diagnosis, review } = one;
  const chosen = review?.label ?? diagnosis.label;
  const options = settings.server.review_labels
    .map((label) => el("option", { value: label, selected: label === chosen }, nameOf(label)))
    .sort((a, b) => a.text.localeCompare(b.text, language));
  const choice = el(
    "select",
    { name: "label", required: true },
    el("option", { value: "" }, say("choose")),
    options,
  );
  const note = el(
    "textarea",
    { name: "note", rows: 3, maxlength: settings.server.note_length },
    review?.note,
  );
  async function send(typed) {
    const response = await call(`review/${one.id}`, {
      method: "PUT",
      json: Object.fromEntries(typed),
    });
    onAnswered(await response.json());
  }
  const fields = [
    el("label", {}, say("your_answer"), choice),
    el("label", {}, say("answer_note"), note),
  ];
  return el(
    "article",
    { class: review ? review.advice?.urgency : tone(diagnosis) },
    review
      ? banner(
          nameOf(review.label),
          say("model_said", { finding: headline(diagnosis) }),
          review.advice,
        )
      : [banner(headline(diagnosis), likelihood(diagnosis), diagnosis.advice), notices(diagnosis)],
    el(
      "div",
      { class: "body" },
      caseFacts("review", one),
      el(
        "div",
        {},
        chances(diagnosis.candidates.slice(0, 3)),
        form(say("answer_send"), fields, send),
      ),
    ),
  );
}
