// What the grower's cases and the adviser's queue share.
import { call, failureNotice } from "./api.js";
import { el, fill } from "./dom.js";
import { picture } from "./picture.js";
import { measurements } from "./result.js";
import { dateTime, say } from "./words.js";

/** `card(oneCase, remove)` draws a case. `remove` takes it off the list. */
export function caseList(path, query, emptyKey, card) {
  const count = el("p", { role: "status" });
  const cards = el("div");
  const end = el("div", { class: "buttons" });
  const shown = new Set();
  let total = 0;

  function update() {
    fill(count, total ? say("queue_count", { count: total }) : say(emptyKey));
    fill(end, shown.size < total && el("button", { onclick: load }, say("more")));
  }

  async function load() {
    fill(end);
    try {
      const search = new URLSearchParams({ ...query, offset: shown.size });
      const page = await (await call(`${path}?${search}`)).json();
      total = page.total;
      const unseen = page.cases.filter(({ id }) => !shown.has(id));
      // New cases have pushed the rest down the list, so start again from its top.
      if (unseen.length < page.cases.length) {
        shown.clear();
        fill(cards);
        return load();
      }
      for (const one of unseen) {
        const node = card(one, () => {
          node.remove();
          shown.delete(one.id);
          total -= 1;
          update();
        });
        shown.add(one.id);
        cards.append(node);
      }
      update();
    } catch (error) {
      fill(end, failureNotice(error));
    }
  }

  load();
  return [count, cards, end];
}

/** The photo with what the grower wrote. A photo needs a key, so an <img> cannot fetch it. */
export function caseFacts(path, { id, diagnosis, sent_at, note, place }) {
  const photo = el("div");
  call(`${path}/${id}/photo`)
    .then((response) => response.blob())
    .then(URL.createObjectURL)
    .then((url) => [
      picture(url, diagnosis),
      el("a", { href: url, target: "_blank" }, say("full_size")),
    ])
    .catch(failureNotice)
    .then((content) => fill(photo, content));
  const position = diagnosis.latitude !== null && `${diagnosis.latitude}, ${diagnosis.longitude}`;
  const facts = [say("case", { number: id }), dateTime(sent_at), place, position];
  return el(
    "div",
    {},
    photo,
    el("p", { class: "soft" }, facts.filter(Boolean).join(" · ")),
    note && el("p", { class: "said", dir: "auto" }, note),
    measurements(diagnosis),
  );
}
