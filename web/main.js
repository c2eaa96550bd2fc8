// Starts the model that the address names, as in ?model=boids&count=50000.

import init, { show } from "./teem_page.js";

const query = new URLSearchParams(location.search);
const model = query.get("model") ?? "boids";
const message = document.querySelector("#message");
const canvas = document.querySelector("canvas");

for (const link of document.links) {
  if (new URL(link.href).searchParams.get("model") === model) link.ariaCurrent = "page";
}

function watch(steps, error) {
  canvas.dataset.steps = steps;
  if (error) canvas.dataset.error = error;
}

try {
  if (!(await navigator.gpu?.requestAdapter())) {
    throw new Error("This page needs WebGPU, which this browser does not have or has turned off. Browsers offer it only on https and on localhost.");
  }
  await init();
  await show(canvas, model, query.has("count") ? Number(query.get("count")) : undefined, watch);
  message.textContent = "";
  canvas.focus();
} catch (error) {
  message.textContent = error.message ?? error;
}
