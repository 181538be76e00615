// Draws each figure when it comes into view, and saves it as SVG.

const forExport = stored("export");
const PRINTED_WIDTH = 660;
const CLEAR = "rgba(0,0,0,0)";

async function loadPlotly() {
  const packed = atob(document.getElementById("plotly").textContent);
  const bytes = new Uint8Array(packed.length).map((_, place) => packed.charCodeAt(place));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  document.head.append(element("script", await new Response(unpacked).text()));
}

function figureOf(chart) {
  const { data, layout } = JSON.parse(chart.querySelector("script").textContent);
  if ("followsMargins" in chart.dataset) {
    data.find((trace) => trace.name === "Margin").x = atSliders("position");
    data.find((trace) => trace.name === "The study's margin").visible = isMoved();
    atSliders("label").forEach((text, row) => (layout.annotations[row].text = text));
  }
  return { data, layout: { ...layout, template: forExport.template, height: undefined } };
}

function draw(chart, width) {
  const { data, layout } = figureOf(chart);
  const onPage = { ...layout, width, paper_bgcolor: CLEAR, plot_bgcolor: CLEAR, dragmode: false };
  const config = { displayModeBar: false, responsive: true, showAxisDragHandles: false };
  const plot = chart.querySelector(".plot");
  const { where, key } = chart.dataset;
  Plotly.newPlot(plot, data, onPage, config);
  plot.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (where) openSamples({ ...JSON.parse(where), [key]: [customdata[0]] });
  });
}

// The file carries the page's marks, since it travels without the page.
async function save(chart) {
  const { data, layout } = figureOf(chart);
  const isWhatIf = "followsMargins" in chart.dataset && isMoved();
  const marks = [isWhatIf && forExport.what_if, chart.dataset.mark, ...forExport.marks].filter(Boolean);
  const room = 20 * marks.length;
  const marked = {
    ...layout,
    title: { text: marks.join("<br>"), font: { size: 12 }, x: 0.01, y: 1, yanchor: "top", pad: { t: 18 } },
    margin: { ...layout.margin, t: (layout.margin?.t ?? 36) + room },
  };
  const size = { width: 900, height: chart.querySelector(".plot").clientHeight + room };
  const href = await Plotly.toImage({ data, layout: marked }, { format: "svg", ...size });
  const download = `${forExport.name}-${chart.dataset.name}${isWhatIf ? "-what-if" : ""}.svg`;
  Object.assign(element("a"), { href, download }).click();
}

const charts = all(".chart");
const due = new Set(charts); // not drawn yet, or drawn for other margins
const near = new Set();

function drawDue() {
  for (const chart of near) if (due.delete(chart)) draw(chart);
}

await new Promise((resume) => setTimeout(resume));
await loadPlotly();

const watcher = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) near[isIntersecting ? "add" : "delete"](target);
    drawDue();
  },
  { rootMargin: "100px" },
);
for (const chart of charts) {
  watcher.observe(chart);
  const button = chart.querySelector("button");
  button.addEventListener("click", () => save(chart));
  button.disabled = false;
}
document.addEventListener("margins", () => {
  for (const chart of charts) if ("followsMargins" in chart.dataset) due.add(chart);
  requestAnimationFrame(drawDue);
});

// Printing does not wait for a figure to notice its new width.
for (const [event, width] of [["beforeprint", PRINTED_WIDTH], ["afterprint", undefined]]) {
  addEventListener(event, () => charts.forEach((chart) => draw(chart, width)));
}
