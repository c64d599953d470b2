// Sorts and filters the table of types.
const ROWS_AT_FIRST = 40;
const table = document.querySelector("#types");
const filter = document.querySelector("#type-filter");
const showAll = document.querySelector("#all-types");
const headers = [...table.tHead.rows[0].cells];
const rows = [...table.tBodies[0].rows].map(element => {
  const [name, fullName] = [...element.querySelectorAll("summary, p")].map(part => part.textContent);
  const numbers = [...element.cells].slice(1).map(cell => Number(cell.dataset.value));
  return { element, text: `${name} ${fullName}`.toLowerCase(), values: [name, ...numbers] };
});
let limit = ROWS_AT_FIRST;

function fill() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const matching = rows.filter(row => words.every(word => row.text.includes(word)));
  const shown = matching.slice(0, limit);
  table.tBodies[0].replaceChildren(...shown.map(row => row.element));
  document.querySelector("#type-count").textContent = [shown, matching].map(rows => rows.length.toLocaleString("en")).join(" of ");
  showAll.hidden = shown.length === matching.length;
}

function sort(column) {
  const before = headers[column].getAttribute("aria-sort");
  const ascending = before ? before === "descending" : column === 0;
  headers.forEach(header => header.removeAttribute("aria-sort"));
  headers[column].setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const order = (one, other) => column === 0 ? one.localeCompare(other) : one - other;
  rows.sort((one, other) => order(one.values[column], other.values[column]) * (ascending ? 1 : -1));
  fill();
}

headers.forEach((header, column) => {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: header.textContent });
  button.onclick = () => sort(column);
  header.replaceChildren(button);
});
filter.oninput = fill;
showAll.onclick = () => { limit = Infinity; fill(); };
document.querySelector("#type-controls").hidden = false;
sort(headers.findIndex(header => header.textContent === "size"));
