// Sorts a table by the column whose heading is pressed.

const naturally = new Intl.Collator("en", { numeric: true }).compare;
const MISSING = "–";

// Missing values come last in both directions.
function sorted(rows, textOf, heading) {
  const sign = heading.ariaSort === "descending" ? -1 : 1;
  const isNumber = heading.classList.contains("number");
  const keyOf = (text) => (isNumber ? Number(text.replaceAll(",", "").replace("−", "-")) : text);
  const compare = isNumber ? (a, b) => a - b : naturally;
  return rows
    .map((row) => ({ row, key: keyOf(textOf(row)), isMissing: textOf(row) === MISSING }))
    .sort((a, b) => a.isMissing - b.isMissing || sign * compare(a.key, b.key) || 0)
    .map(({ row }) => row);
}

function makeSortable(headings, sort) {
  for (const heading of headings) {
    const button = element("button", heading.textContent);
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const order = heading.ariaSort === "ascending" ? "descending" : "ascending";
      for (const other of headings) other.ariaSort = other === heading ? order : null;
      sort(heading);
    });
  }
}

for (const table of all("table[data-sortable]")) {
  const rows = [...table.tBodies[0].rows];
  makeSortable(all("th", table), (heading) => {
    const textOf = (row) => row.cells[heading.cellIndex].textContent;
    table.tBodies[0].append(...sorted(rows, textOf, heading));
    table.parentElement.scrollTop = 0;
  });
}
