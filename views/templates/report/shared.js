// The scripts of this folder are joined into one. They look up what Python has worked out.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const stored = (id) => JSON.parse(document.getElementById(id).textContent);

// A column keeps each distinct value once.
const valueAt = (column, place) => column.values[column.codes[place]];

function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

for (const passage of all(".passage")) {
  const [quote, button] = passage.children;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(quote); // for copying by hand, where the browser refuses
    await navigator.clipboard.writeText(quote.textContent);
    button.textContent = "Copied";
  });
}
