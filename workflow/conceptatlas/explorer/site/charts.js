// Charts by Plotly, which loads only in the views that need it. No token is ever given to it.
import { element, themeColour } from "./elements.js";
import { loadScript } from "./loading.js";

export async function drawChart(holder, traces, layout) {
  await loadScript("assets/plotly.min.js");
  if (!holder.isConnected) return null;
  const lines = themeColour("line");
  const axis = { gridcolor: lines, zerolinecolor: themeColour("faint"), automargin: true };
  const themed = {
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: themeColour("text"), family: getComputedStyle(holder).fontFamily },
    margin: { t: 10, r: 10, b: 10, l: 10 },
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
  return window.Plotly.newPlot(holder, traces, themed, { displayModeBar: false, responsive: true });
}

/**
 * The same numbers always stand in a table beside a chart, for keyboards and screen readers.
 * It has its height from the start, so that drawing moves nothing.
 */
export function chartHolder(title, height = 350) {
  const holder = element("div", { class: "chart", role: "img", "aria-label": title });
  holder.style.height = `${height}px`;
  return holder;
}

export function withIntervals(axis, estimates) {
  const array = estimates.map(([value, , high]) => (high ?? value) - value);
  const arrayminus = estimates.map(([value, low]) => value - (low ?? value));
  return { [axis]: estimates.map(([value]) => value), [`error_${axis}`]: { array, arrayminus } };
}
