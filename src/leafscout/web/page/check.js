// Take or pick photos, and read the results.
import { failureNotice, form, upload } from "./api.js";
import { el, fill, fold } from "./dom.js";
import { picture } from "./picture.js";
import {
  adviceParts,
  banner,
  chances,
  headline,
  likelihood,
  measurements,
  notices,
  tone,
} from "./result.js";
import { settings } from "./settings.js";
import { local, say } from "./words.js";

const MAX_PHOTOS = 20;
const offline = settings.server ? null : await import("./on-device.js");
const examine = offline?.examine ?? ((file) => upload("examine", file));
// Newest first. They outlive a change of view or language.
let photos = [];
let turn = Promise.resolve();

export function checkView() {
  const results = el("div", {}, photos.map(draw));
  function onchange({ target }) {
    const picked = [...target.files]
      .slice(0, MAX_PHOTOS)
      .map((file) => ({ file, node: el("div") }));
    const tooMany = target.files.length > MAX_PHOTOS;
    target.value = ""; // Else picking the same photo again would do nothing.
    photos = [...picked, ...photos].slice(0, MAX_PHOTOS);
    for (const photo of picked) check(photo);
    fill(
      results,
      tooMany && el("p", { class: "notice" }, say("too_many", { count: MAX_PHOTOS })),
      photos.map(({ node }) => node),
    );
    view.classList.toggle("has-results", photos.length > 0);
  }
  // File inputs, because a plain-http page gets no camera API.
  const picker = (key, style, options) =>
    el(
      "label",
      { class: style },
      say(key),
      el("input", { type: "file", accept: "image/*", onchange, ...options }),
    );
  const view = el(
    "section",
    { class: photos.length > 0 && "has-results" },
    el("h1", {}, say("intro_title")),
    el("p", { class: "intro" }, say("intro")),
    el(
      "div",
      { class: "pickers" },
      picker("take_photo", "button primary", { capture: "environment" }),
      picker("pick_photos", "button", { multiple: true }),
    ),
    results,
    el("p", { class: "soft" }, say(offline ? "privacy_offline" : "privacy_server")),
    offline?.readiness(),
  );
  return view;
}

/** One photo at a time, so that one phone never fills the server's queue. */
function check(photo) {
  photo.failure = null;
  draw(photo);
  turn = turn.then(async () => {
    try {
      photo.shown = await examine(photo.file);
    } catch (error) {
      photo.failure = error;
    }
    draw(photo);
    // Moving the focus makes a screen reader speak the verdict.
    if (photo === photos[0]) photo.node.querySelector("h2")?.focus({ preventScroll: true });
  });
}

function draw(photo) {
  if (photo.shown) return fill(photo.node, resultCard(photo));
  const retry = el("button", { onclick: () => check(photo) }, say("try_again"));
  const state = photo.failure
    ? [failureNotice(photo.failure), photo.failure.status !== 413 && retry]
    : el("p", { role: "status" }, el("b", {}, say("working")));
  const name = el("p", { class: "soft" }, photo.file.name);
  return fill(
    photo.node,
    el("article", {}, el("div", { class: "body" }, el("div", {}, state, name))),
  );
}

function resultCard(photo) {
  const { diagnosis, evidence, preview } = photo.shown;
  const { advice, candidates, in_play, retake, error } = diagnosis;
  const hasHeatmap = (diagnosis.label || in_play.length > 0) && (evidence || settings.server);
  const getEvidence = async () => evidence ?? upload("evidence", photo.file);
  const inPlay = candidates.filter(({ label }) => in_play.includes(label));
  return el(
    "article",
    { class: tone(diagnosis), "data-status": diagnosis.status },
    banner(headline(diagnosis), likelihood(diagnosis), advice),
    notices(diagnosis),
    el(
      "div",
      { class: "body" },
      el(
        "div",
        {},
        inPlay.length > 0 && [el("h3", {}, say("one_of")), chances(inPlay)],
        preview && picture(preview, diagnosis, hasHeatmap && getEvidence),
        measurements(diagnosis),
      ),
      !error &&
        el(
          "div",
          {},
          advice && retake && el("p", { class: "notice" }, local(retake)),
          adviceParts(advice),
          settings.server && askAdviser(photo),
        ),
    ),
    el("p", { class: "soft file" }, photo.file.name),
  );
}

function askAdviser(photo) {
  const sent = el("p", { class: "said", tabindex: -1 }, el("a", { href: "#cases" }, say("sent")));
  if (photo.sent) return sent;
  const { note_length, place_length } = settings.server;
  const fields = [
    el("label", {}, say("note"), el("textarea", { name: "note", rows: 3, maxlength: note_length })),
    el(
      "label",
      {},
      say("place"),
      el("input", { type: "text", name: "place", maxlength: place_length }),
    ),
    el("p", { class: "soft" }, say("ask_help")),
  ];
  async function send(typed, node) {
    await upload("cases", photo.file, typed);
    photo.sent = true;
    node.closest("details").replaceWith(sent);
    sent.focus();
  }
  return Object.assign(fold(say("ask"), form(say("send"), fields, send)), { className: "ask" });
}
