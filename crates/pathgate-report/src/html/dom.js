// Text reaches the page only through `append`, which makes text nodes: nothing here parses markup.

const data = JSON.parse(document.getElementById("data").textContent);
const { report } = data;
const references = new Map(Object.entries(data.references));
const descriptions = new Map(report.groups.map((group) => [group.group, group.description]));

// Direction overrides and zero-width characters could make one value look like another.
const visible = (text) =>
  String(text).replace(/[^\P{Cc}\n\t]|[^\P{Cf}\u200c\u200d]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) node.append(child instanceof Node ? child : visible(child));
  }
  return node;
}

const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const muted = (...children) => el("span", { class: "muted" }, children);
const badge = (kind, text = kind) => el("span", { class: `badge ${kind}` }, text);
const verdictBadge = (call) => badge(call.verdict, `${call.verdict} ${call.code}`);
// Reasons put names and values in backticks.
const prose = (text) => text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? el("code", {}, part) : part));
const isStop = (call) => call.verdict !== "allow";
const share = (part, whole) => (whole ? percent(part / whole) : "–");

function percent(value) {
  if (value > 0 && value < 0.0005) return "<0.1%";
  if (value < 1 && value >= 0.9995) return ">99.9%";
  return `${(value * 100).toFixed(1)}%`;
}

function table(headers, rows) {
  const cells = (row) => row.map((cell, at) => (at ? el("td", {}, cell) : el("th", { scope: "row" }, cell)));
  const head = el("thead", {}, el("tr", {}, headers.map((header) => el("th", { scope: "col" }, header))));
  const body = el("tbody", {}, rows.map((row) => el("tr", {}, cells(row))));
  return el("div", { class: "scroll" }, el("table", { class: "figures" }, head, body));
}

// A list that grows on request, so that thousands of rows cost nothing until someone wants them.
function paged(items, size, render) {
  const list = el("ul", { class: "list" });
  const more = el("button", { type: "button", class: "more" });
  const grow = () => {
    const from = list.children.length;
    list.append(...items.slice(from, from + size).map((item) => el("li", {}, render(item))));
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
    return list.children[from];
  };
  more.addEventListener("click", () => grow().querySelector("a")?.focus());
  grow();
  return [list, more];
}

