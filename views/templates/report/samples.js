// Lists the samples behind a count.

const ROWS_AT_ONCE = 200;
const dialog = document.getElementById("samples");
const listing = dialog.querySelector("tbody");
const moreButton = dialog.querySelector(".more");
let changed = null; // read at the first click
let listed = [];

function listMore() {
  const shown = listing.rows.length;
  for (const sample of listed.slice(shown, shown + ROWS_AT_ONCE)) {
    const cells = changed.columns.map((column) => element("td", valueAt(column, sample)));
    listing.insertRow().append(...cells);
  }
  moreButton.hidden = listing.rows.length === listed.length;
}

function list(samples) {
  listed = samples;
  listing.replaceChildren();
  listMore();
  dialog.querySelector(".scroll").scrollTop = 0;
}

// `where` gives the codes that a sample may have under each of some keys.
function openSamples(where) {
  changed ??= stored("changed");
  const conditions = Object.entries(where).map(([key, codes]) => [changed.keys[key], codes]);
  const samples = [...changed.keys.outcome.codes.keys()].filter((sample) =>
    conditions.every(([key, codes]) => codes.includes(key.codes[sample])),
  );
  const named = ([key, codes]) => `${key.title}: ${codes.map((code) => key.values[code]).join(", ")}`;
  const noun = samples.length === 1 ? "sample" : "samples";
  dialog.querySelector("h2").textContent = `${samples.length.toLocaleString("en")} ${noun}`;
  dialog.querySelector("p").textContent = conditions.map(named).join(" · ");
  const headings = changed.columns.map((column) => element("th", column.title));
  dialog.querySelector("thead tr").replaceChildren(...headings);
  makeSortable(headings, (heading) => {
    const column = changed.columns[heading.cellIndex];
    list(sorted(samples, (sample) => valueAt(column, sample), heading));
  });
  dialog.showModal();
  list(samples);
}

moreButton.addEventListener("click", listMore);
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
document.addEventListener("click", (event) => {
  const where = event.target.closest(".opens")?.dataset.where;
  if (where) openSamples(JSON.parse(where));
});
