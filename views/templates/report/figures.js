// Draws the figures once the text is on screen, and saves them as SVG.

const forExport = stored("export");
const CLEAR = "rgba(0,0,0,0)";
const pause = () => new Promise((resume) => setTimeout(resume));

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
  return { data, layout: { ...layout, template: forExport.template } };
}

function draw(chart) {
  const { data, layout } = figureOf(chart);
  const onPage = { ...layout, paper_bgcolor: CLEAR, plot_bgcolor: CLEAR, dragmode: false };
  const config = { displayModeBar: false, responsive: true, showAxisDragHandles: false };
  return Plotly.react(chart.querySelector(".plot"), data, onPage, config);
}

// The file carries the page's marks, since it travels without the page.
async function save(chart) {
  const { data, layout } = figureOf(chart);
  const isWhatIf = "followsMargins" in chart.dataset && isMoved();
  const marks = [...(isWhatIf ? [forExport.what_if] : []), ...forExport.marks];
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

async function start(chart) {
  const plot = await draw(chart);
  const { where, key } = chart.dataset;
  if (where) {
    plot.on("plotly_click", ({ points: [{ customdata }] }) =>
      openSamples({ ...JSON.parse(where), [key]: [customdata[0]] }),
    );
  }
  if ("followsMargins" in chart.dataset) document.addEventListener("margins", () => draw(chart));
  const button = chart.querySelector("button");
  button.addEventListener("click", () => save(chart));
  button.disabled = false;
}

// Paper is narrower than the screen, and a drawing scales only with a viewBox.
addEventListener("beforeprint", () => {
  for (const svg of all(".plot .main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
});
addEventListener("afterprint", () => all(".plot .main-svg").forEach((svg) => svg.removeAttribute("viewBox")));

await pause();
await loadPlotly();
for (const chart of all(".chart")) {
  await start(chart);
  await pause(); // so that the sliders answer meanwhile
}
