// Shows what Python worked out for the sliders' positions.

const whatIfs = stored("what-ifs");
const sliders = all("#margins input");
const ownTexts = new Map(all("[data-text]").map((place) => [place, place.textContent]));

const isMoved = () => sliders.some((slider) => slider.value !== slider.defaultValue);
const atSlider = (endpoint, name) => {
  const column = whatIfs.endpoints[endpoint][name];
  return column && valueAt(column, sliders[endpoint].valueAsNumber);
};
const atSliders = (name) => sliders.map((_, endpoint) => atSlider(endpoint, name));

function showMargins() {
  const moved = isMoved();
  document.documentElement.classList.toggle("moved", moved);
  for (const [place, own] of ownTexts) {
    place.textContent = (moved ? atSlider(place.dataset.endpoint, place.dataset.text) : own) ?? own;
  }
  atSliders("margin").forEach((text, endpoint) => (sliders[endpoint].ariaValueText = text));

  const rank = moved ? String(Math.max(...atSliders("rank"))) : undefined;
  for (const box of all(".verdict")) box.classList.toggle("shown", box.dataset.rank === rank);
  const label = document.querySelector(".verdict.shown strong").textContent;
  document.querySelector("#what-if-bar strong").textContent = label;

  // The options come cheapest first, each with the last position of each slider that allows it.
  const option = whatIfs.options.findIndex((last) =>
    sliders.every((slider, endpoint) => slider.valueAsNumber <= last[endpoint]),
  );
  all("[data-option]").forEach((card, place) => (card.hidden = place !== option));

  document.querySelector("#margins .reset").disabled = !moved;
  document.dispatchEvent(new Event("margins"));
}

if (whatIfs) {
  const form = document.getElementById("margins");
  form.addEventListener("input", showMargins);
  for (const button of all(".reset")) {
    button.addEventListener("click", () => {
      form.reset();
      showMargins();
    });
  }
  addEventListener("pageshow", showMargins); // Back may restore the sliders
}
