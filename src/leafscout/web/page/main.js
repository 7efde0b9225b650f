import { takeKeysFromLink } from "./api.js";
import { casesView } from "./cases.js";
import { checkView } from "./check.js";
import { el, fill, fold, list } from "./dom.js";
import { reviewView } from "./review.js";
import { recall, remember, settings } from "./settings.js";
import { language, say, speak } from "./words.js";

function draw() {
  takeKeysFromLink();
  const views = new Map([["check", checkView]]);
  if (settings.server) views.set("cases", casesView);
  if (settings.server && recall("adviser")) views.set("review", reviewView);
  const current = views.has(location.hash.slice(1)) ? location.hash.slice(1) : "check";
  const tab = (name) =>
    el("a", { href: `#${name}`, "aria-current": name === current && "page" }, say(`tab_${name}`));
  const logo = el("img", { src: "leafscout-icon.png", alt: "", width: 44, height: 44 });
  fill(
    document.querySelector("header"),
    el("div", { class: "bar" }, logo, el("b", {}, "leafscout"), languageChoice()),
    views.size > 1 && el("nav", { "aria-label": say("sections") }, [...views.keys()].map(tab)),
  );
  fill(document.querySelector("main"), views.get(current)());
  fill(
    document.querySelector("footer"),
    [say("translation_note"), say("caution")].map((text) => text && el("p", {}, text)),
    fold(
      say("about"),
      el("p", {}, say("credits", settings)),
      el("div", { lang: "en" }, list("ul", settings.credits)),
    ),
  );
}

function languageChoice() {
  async function onchange({ target }) {
    await speak(remember("language", target.value));
    draw();
    document.querySelector("header select").focus();
  }
  const options = Object.entries(settings.languages).map(([code, name]) =>
    el("option", { value: code, lang: code, selected: code === language }, name),
  );
  return el("select", { "aria-label": say("language"), onchange }, options);
}

await speak();
draw();
addEventListener("hashchange", () => {
  draw();
  document.querySelector("nav [aria-current]")?.focus();
});
