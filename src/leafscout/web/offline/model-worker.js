// Runs the model away from the page's thread. A file comes in, and what /api/examine gives goes out.
import { qualityFigures } from "./figures.js";
import { env, InferenceSession, Tensor } from "./onnxruntime.js";
import { reduce, reductionFactor, resize } from "./pixels.js";
import { firstOutcome, judge } from "./verdict.js";

const PREVIEW_SIDE = 1000;
const NOTHING = {
  label: null,
  confidence: null,
  candidates: [],
  in_play: [],
  diseases: [],
  leaves: [],
  severity: null,
};
const loading = load();
loading.catch(() => {}); // A failure is reported with the first photo.

self.onmessage = ({ data: file, ports: [port] }) =>
  examine(file).then(
    (shown) => port.postMessage(shown),
    (error) => port.postMessage({ failure: String(error?.message ?? error) }),
  );

async function load() {
  async function get(name) {
    const response = await fetch(name);
    if (!response.ok) throw new Error(`${name} is missing`);
    return response;
  }
  const [book, model, runtime] = await Promise.all(
    ["rulebook.json", "model.onnx", "onnxruntime.wasm"].map(get),
  );
  env.wasm.wasmBinary = await runtime.arrayBuffer();
  env.wasm.numThreads = 1; // Threads need response headers that static hosts seldom send.
  const session = await InferenceSession.create(await model.arrayBuffer(), { logSeverityLevel: 3 });
  return { book: await book.json(), session };
}

async function examine(file) {
  const { book, session } = await loading;
  const unreadable = (error) => ({
    diagnosis: { ...NOTHING, path: file.name, status: "unreadable", error },
  });
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) return unreadable("damaged, or not an image in a format that this browser reads");
  try {
    const { width, height } = bitmap;
    if (width * height > book.max_pixels)
      return unreadable(`larger than ${book.max_pixels / 1e6} megapixels`);
    const isJpeg = new DataView(await file.slice(0, 2).arrayBuffer()).getUint16(0) === 0xffd8;
    const pixels = resize(
      reduce(bitmap, reductionFactor(Math.min(width, height), book.size, isJpeg)),
      book.size,
    );
    const input = new Tensor("uint8", new Uint8Array(pixels.data.buffer), [
      1,
      book.size,
      book.size,
      3,
    ]);
    const tensors = await session.run({ pixels: input });
    const outputs = Object.fromEntries(
      Object.entries(tensors).map(([name, { data }]) => [name, data]),
    );
    const flaw = firstOutcome(book.flaws, qualityFigures(pixels, width, height, book.quality));
    const diagnosis = {
      ...NOTHING,
      path: file.name,
      width,
      height,
      error: null,
      ...judge(outputs, flaw, book),
    };
    const best = book.labels.indexOf(diagnosis.candidates[0].label);
    return {
      diagnosis,
      evidence: tensors.evidence && heatmap(tensors.evidence, best),
      preview: await preview(bitmap),
    };
  } finally {
    bitmap.close();
  }
}

function heatmap({ data, dims: [, , rows, columns] }, label) {
  const cells = [...data.subarray(label * rows * columns, (label + 1) * rows * columns)];
  const least = Math.max(Math.min(...cells), 0);
  const range = Math.max(...cells, 0) - least || 1;
  const weights = cells.map((cell) => Math.max(cell - least, 0) / range);
  return Array.from({ length: rows }, (_, row) =>
    weights.slice(row * columns, (row + 1) * columns),
  );
}

async function preview(bitmap) {
  const scale = Math.min(1, PREVIEW_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(
    Math.ceil(bitmap.width * scale),
    Math.ceil(bitmap.height * scale),
  );
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "medium";
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return new FileReaderSync().readAsDataURL(
    await canvas.convertToBlob({ type: "image/jpeg", quality: 0.8 }),
  );
}
