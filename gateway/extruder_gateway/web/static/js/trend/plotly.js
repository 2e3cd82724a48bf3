// Loads plotly after the first values are on the screen, since it is several megabytes.

import { Refusal, get } from "../api.js";
import { html } from "../dom.js";

let loading;

export function plotly() {
  loading ??= load().catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

async function load() {
  const taken = await get("plotly/style-ids");
  document.body.append(...taken.map((id) => html("template", { id })));
  const script = html("script", { src: "plotly/plotly.min.js" });
  await new Promise((resolve, reject) => {
    script.onload = resolve;
    script.onerror = () => reject(new Refusal("The trend's script did not load."));
    document.head.append(script);
  });
  return window.Plotly;
}
