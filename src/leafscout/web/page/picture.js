import { failureNotice } from "./api.js";
import { el, fill } from "./dom.js";
import { nameOf, say } from "./words.js";

/** The photo, with layers that can be switched. `getEvidence` is called when one first wants it. */
export function picture(source, diagnosis, getEvidence) {
  const boxes = diagnosis.leaves.length > 0 && leafBoxes(diagnosis);
  const shape = diagnosis.width / diagnosis.height;
  const style = { aspectRatio: shape, maxWidth: `calc(min(26rem, 55vh) * ${shape})` };
  const image = el("img", { src: source, alt: say("your_photo") });
  const caption = el("figcaption", { class: "soft", "aria-live": "polite" });
  let heat;

  function showBoxes(shown) {
    boxes.hidden = !shown;
  }

  async function showHeat(shown) {
    fill(caption, shown && say("working"));
    heat ??= getEvidence().then((rows) =>
      image.parentNode.insertBefore(heatmap(rows), image.nextSibling),
    );
    try {
      (await heat).hidden = !shown;
      fill(caption, shown && say("heatmap_help", { name: nameOf(diagnosis.candidates[0].label) }));
    } catch (error) {
      heat = null;
      fill(caption, failureNotice(error));
    }
  }

  return el(
    "figure",
    {},
    el("div", { class: "frame", style }, image, boxes),
    el(
      "div",
      { class: "buttons" },
      boxes && toggle(say("show_leaves"), true, showBoxes),
      getEvidence && toggle(say("show_heatmap"), false, showHeat),
    ),
    caption,
  );
}

function toggle(text, pressed, show) {
  function onclick({ target }) {
    pressed = !pressed;
    target.ariaPressed = String(pressed);
    show(pressed);
  }
  return el("button", { onclick, "aria-pressed": String(pressed) }, text);
}

function leafBoxes({ leaves, width, height }) {
  const share = (pixels, whole) => `${(100 * pixels) / whole}%`;
  const boxes = leaves.map(({ xyxy: [left, top, right, bottom], label }, index) => {
    const style = {
      left: share(left, width),
      top: share(top, height),
      width: share(right - left, width),
      height: share(bottom - top, height),
    };
    const state = label === "healthy" ? "well" : label ? "sick" : "";
    return el("div", { class: `box ${state}`, style }, el("b", {}, String(index + 1)));
  });
  // The list beside the photo says the same in words.
  return el("div", { class: "boxes", "aria-hidden": "true" }, boxes);
}

/** A spotlight: it dims what did not count, and leaves the symptom its own colours. */
function heatmap(rows) {
  const canvas = el("canvas", { width: rows[0].length, height: rows.length });
  const shade = rows.flat().flatMap((weight) => [10, 10, 50, 215 * (1 - weight)]);
  const pixels = new ImageData(Uint8ClampedArray.from(shade), canvas.width);
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}
