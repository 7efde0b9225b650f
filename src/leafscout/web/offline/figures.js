// The figures that the rules compare with their bounds: `quality_figures` in diagnosis/quality.py
// and `answer_figures` in diagnosis/decide.py. tests/test_site.py holds the two sides together.
import { resize, toGray } from "./pixels.js";

export function softmax(logits, temperature = 1) {
  const peak = Math.max(...logits);
  const weights = Array.from(logits, (logit) => Math.exp((logit - peak) / temperature));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

export function answerFigures(bestFirst, outputs, subjectNames) {
  const shares = outputs.subject_logits
    ? softmax(outputs.subject_logits)
    : subjectNames.map((name) => +(name === "leaf"));
  const subject = Object.fromEntries(subjectNames.map((name, index) => [name, shares[index]]));
  return {
    best: bestFirst[0],
    leaf: subject.leaf + subject.too_far,
    too_far: subject.too_far,
    no_leaf: subject.no_leaf,
    no_leaf_over_other_plant: subject.no_leaf - subject.other_plant,
    familiarity: outputs.familiarity?.[0] ?? NaN,
  };
}

export function qualityFigures(pixels, width, height, { side, tone_shares }) {
  const gray = resize(toGray(pixels), side).data;
  const sorted = gray.toSorted();
  const [shadows, highlights] = tone_shares.map(
    (share) => sorted[Math.ceil(share * sorted.length) - 1],
  );
  return {
    shadows,
    highlights,
    tonal_range: highlights - shadows,
    shorter_side: Math.min(width, height),
    sharpness: sharpness(gray, side),
  };
}

function sharpness(gray, side) {
  const half = side / 2;
  function block(row, column) {
    const at = 2 * (row * side + column);
    return (gray[at] + gray[at + 1] + gray[at + side] + gray[at + side + 1]) / 4;
  }
  function along(value) {
    let bends = 0;
    let slopes = 0;
    for (let line = 0; line < half; line++) {
      for (let i = 1, before = 0; i < half; i++) {
        const slope = value(line, i) - value(line, i - 1);
        slopes += slope ** 4;
        if (i > 1) bends += (slope - before) ** 4;
        before = slope;
      }
    }
    return (bends / (slopes || 1)) ** 0.25;
  }
  return Math.min(
    along(block),
    along((column, row) => block(row, column)),
  );
}
