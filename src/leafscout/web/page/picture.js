import { el } from "./dom.js";
import { nameOf, say } from "./words.js";

/** The photo, with the leaf boxes and the heatmap as layers that can be switched. */
export function picture(source, diagnosis, evidence) {
  const boxes = diagnosis.leaves.length > 0 && leafBoxes(diagnosis);
  const heat = evidence && heatmap(evidence);
  const help = evidence && say("heatmap_help", { name: nameOf(diagnosis.candidates[0].label) });
  const caption = heat && el("figcaption", { class: "soft", hidden: true }, help);
  const shape = diagnosis.width / diagnosis.height;
  const style = { aspectRatio: shape, maxWidth: `calc(min(26rem, 55vh) * ${shape})` };
  const image = el("img", { src: source, alt: say("your_photo") });
  return el(
    "figure",
    {},
    el("div", { class: "frame", style }, image, heat, boxes),
    el(
      "div",
      { class: "buttons" },
      boxes && toggle(say("show_leaves"), boxes),
      heat && toggle(say("show_heatmap"), heat, caption),
    ),
    caption,
  );
}

function toggle(text, ...layers) {
  function onclick() {
    for (const layer of layers) layer.hidden = !layer.hidden;
    button.ariaPressed = String(!layers[0].hidden);
  }
  const button = el("button", { onclick, "aria-pressed": String(!layers[0].hidden) }, text);
  return button;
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
  const canvas = el("canvas", { width: rows[0].length, height: rows.length, hidden: true });
  const shade = rows.flat().flatMap((weight) => [10, 10, 50, 215 * (1 - weight)]);
  const pixels = new ImageData(Uint8ClampedArray.from(shade), canvas.width);
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}
