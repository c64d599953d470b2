// What the page's scripts share. They follow this in one module.

const TIMES = [[1, "ns"], [1e3, "µs"], [1e6, "ms"], [1e9, "s"]];
const SIZES = ["B", "KiB", "MiB", "GiB", "TiB"].map((symbol, power) => [1024 ** power, symbol]);
const SCALES = { ns: TIMES, bytes: SIZES, bytes_per_second: SIZES.map(([size, symbol]) => [size, symbol + "/s"]) };

const scaleOf = (unit, value) => SCALES[unit].findLast(([size]) => value >= size * 0.9995) ?? SCALES[unit][0];

// To three figures, as the rest of the page has them.
function format(unit, value) {
  if (value === null) return "-";
  const [size, symbol] = scaleOf(unit, value), number = value / size;
  return `${number.toFixed(size === 1 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2)} ${symbol}`;
}

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// A long name or path breaks between its parts, and never inside a line's number.
for (const cell of document.querySelectorAll("td.words")) {
  if (cell.children.length || !/\S{12}/.test(cell.textContent)) continue;
  const parts = cell.textContent.split(/(?<=\/)|(?<=[a-z.])(?=[A-Z])/);
  cell.replaceChildren(...parts.flatMap(part => [part, document.createElement("wbr")]));
}
