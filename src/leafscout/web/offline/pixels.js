// From a file to a network's input, by the same arithmetic as Pillow's. A browser's own scaling
// differs from phone to phone, and by enough to change an answer.
// An image here is { data, width, height, channels }, with one byte a channel.

// Pillow's fixed point. With exact weights a few pixels round otherwise, which 8-bit models notice.
const WEIGHT_ONE = 2 ** 22;

/** The whole factor by which photos/decode.py shrinks a photo as it decodes it. */
export function reductionFactor(shorterSide, size, isJpeg) {
  const draft = (isJpeg && [8, 4, 2].find((scale) => scale * size <= shorterSide)) || 1;
  return draft * Math.max(1, Math.floor(Math.ceil(shorterSide / draft) / size));
}

/** The mean of each block. Read in strips, since phones refuse a canvas as big as their photos. */
export function reduce(bitmap, factor) {
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side / factor));
  const data = new Uint8ClampedArray(width * height * 3);
  const stripRows = factor * Math.ceil(128 / factor);
  const context = new OffscreenCanvas(bitmap.width, stripRows).getContext("2d", {
    willReadFrequently: true,
  });
  context.fillStyle = "white"; // What transparency shows as.
  let at = 0;
  for (let top = 0; top < bitmap.height; top += stripRows) {
    const rows = Math.min(stripRows, bitmap.height - top);
    context.fillRect(0, 0, bitmap.width, rows);
    context.drawImage(bitmap, 0, -top);
    const strip = context.getImageData(0, 0, bitmap.width, rows);
    for (let y = 0; y < rows; y += factor) {
      for (let x = 0; x < bitmap.width; x += factor, at += 3)
        averageBlock(strip, x, y, factor, data, at);
    }
  }
  return { data, width, height, channels: 3 };
}

function averageBlock({ data, width, height }, left, top, factor, out, at) {
  const right = Math.min(left + factor, width);
  const bottom = Math.min(top + factor, height);
  let red = 0;
  let green = 0;
  let blue = 0;
  for (let y = top; y < bottom; y++) {
    for (let i = 4 * (y * width + left), end = 4 * (y * width + right); i < end; i += 4) {
      red += data[i];
      green += data[i + 1];
      blue += data[i + 2];
    }
  }
  const count = (right - left) * (bottom - top);
  out[at] = Math.round(red / count);
  out[at + 1] = Math.round(green / count);
  out[at + 2] = Math.round(blue / count);
}

/** Bicubic, to a square. */
export function resize(image, side) {
  return resizeRowsAndTranspose(resizeRowsAndTranspose(image, side), side);
}

function resizeRowsAndTranspose({ data, width, height, channels }, side) {
  const out = new Uint8ClampedArray(side * height * channels);
  const scale = width / side;
  const spread = Math.max(scale, 1);
  for (let x = 0; x < side; x++) {
    const centre = (x + 0.5) * scale;
    const first = Math.max(Math.trunc(centre - 2 * spread + 0.5), 0);
    const end = Math.min(Math.trunc(centre + 2 * spread + 0.5), width);
    const exact = Float64Array.from({ length: end - first }, (_, i) =>
      cubic((first + i + 0.5 - centre) / spread),
    );
    const total = exact.reduce((sum, weight) => sum + weight);
    const weights = exact.map((weight) => Math.round((weight / total) * WEIGHT_ONE));
    for (let y = 0; y < height; y++) {
      for (let channel = 0; channel < channels; channel++) {
        const start = (y * width + first) * channels + channel;
        let sum = 0;
        for (let i = 0; i < weights.length; i++) sum += weights[i] * data[start + i * channels];
        out[(x * height + y) * channels + channel] = Math.round(sum / WEIGHT_ONE);
      }
    }
  }
  return { data: out, width: height, height: side, channels };
}

function cubic(distance) {
  const x = Math.abs(distance);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? -0.5 * (((x - 5) * x + 8) * x - 4) : 0;
}

export function toGray({ data, width, height }) {
  const luma = (_, i) =>
    (19595 * data[3 * i] + 38470 * data[3 * i + 1] + 7471 * data[3 * i + 2] + 32768) >> 16;
  return { data: Uint8Array.from({ length: width * height }, luma), width, height, channels: 1 };
}
