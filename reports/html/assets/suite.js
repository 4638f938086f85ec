"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const matrix = document.querySelector(".matrix");
const more = document.getElementById("more");
const dialog = document.getElementById("cell");

// The worst comes last.
const marks = { pass: "·", unsupported: "u", inconclusive: "?", invalid: "?", timeout: "T", crash: "C", mismatch: "M" };
const gravity = Object.keys(marks);
const rowsAtOnce = 60;
const maxListedChanges = 20;

const cases = data.cases.map(([name, op, dtype, source]) => ({ name, op, dtype: data.dtypes[dtype], source }));
const results = data.results.map(([test, backend, verdict, detail, rest]) => (
  { test: cases[test], backend, verdict: data.verdicts[verdict], detail, ...rest }
));
const rows = new Map([...Map.groupBy(results, (result) => result.test.op)].sort(([a], [b]) => a.localeCompare(b)));
const dtypes = data.dtypes.filter((dtype) => cases.some((test) => test.dtype === dtype));

// Children that are strings become text, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const addressOf = (test) => `#${encodeURIComponent(test.op)}/${test.dtype}`;

function box(own) {
  if (own.length === 0) return element("i", { className: "absent" }, "\u00a0");
  const worst = gravity[Math.max(...own.map((result) => gravity.indexOf(result.verdict)))];
  const fallsBack = worst === "pass" && own.some((result) => result.fallback);
  const classes = [worst, fallsBack && "fallback", own.some((result) => result.change) && "changed"];
  const title = `${data.backends[own[0].backend]}: ${own.map((result) => result.verdict).join(", ")}`;
  return element("i", { className: classes.filter(Boolean).join(" "), title }, fallsBack ? "e" : marks[worst]);
}

function row(op, backends) {
  const cells = dtypes.map((dtype) => {
    const own = rows.get(op).filter((result) => result.test.dtype === dtype);
    if (own.length === 0) return element("td", {});
    const boxes = backends.map((backend) => box(own.filter((result) => result.backend === backend)));
    return element("td", {}, element("a", { href: addressOf(own[0].test) }, ...boxes));
  });
  return element("tr", {}, element("th", {}, op), ...cells);
}

function heading(backends) {
  const numbers = () => backends.map((backend) => (
    element("i", { className: "number", title: data.backends[backend] }, String((backend + 1) % 10))
  ));
  const columns = dtypes.map((dtype) => element("th", {}, dtype, element("div", {}, ...numbers())));
  return element("tr", {}, element("th", {}), ...columns);
}

function chosenOperators(backends) {
  const tests = {
    all: () => true,
    failure: (result) => gravity.indexOf(result.verdict) >= gravity.indexOf("timeout"),
    unsupported: (result) => result.verdict === "unsupported",
    change: (result) => result.change,
  };
  const isShown = tests[form.elements.show.value];
  const words = form.elements.text.value.toLowerCase().split(/\s+/);
  const details = data.details.map((detail) => detail.toLowerCase());
  const matches = (result) => backends.includes(result.backend) && isShown(result) &&
    words.every((word) => result.test.name.toLowerCase().includes(word) || details[result.detail].includes(word));
  return [...rows.keys()].filter((op) => rows.get(op).some(matches));
}

// A whole table may have 100,000 boxes, so rows are made as they are scrolled to.
let addRows;
const watcher = new IntersectionObserver(
  (entries) => entries.some((entry) => entry.isIntersecting) && addRows(),
  { root: more.parentElement, rootMargin: "600px" },
);

function filter() {
  const { backend } = form.elements;
  const backends = backend.value ? [Number(backend.value)] : [...data.backends.keys()];
  const waiting = chosenOperators(backends);
  form.querySelector("output").textContent = `${waiting.length} of ${rows.size} operators`;
  matrix.style.setProperty("--box", `${Math.max(7, Math.min(18, 900 / dtypes.length / backends.length))}px`);
  matrix.tHead.replaceChildren(heading(backends));
  matrix.tBodies[0].replaceChildren();
  addRows = () => {
    matrix.tBodies[0].append(...waiting.splice(0, rowsAtOnce).map((op) => row(op, backends)));
    watcher.disconnect();
    if (waiting.length > 0) watcher.observe(more);
  };
  addRows();
}

function findingOf(result) {
  const finding = data.findings[result.finding];
  if (!finding) return "";
  const text = `Finding ${result.finding}: ${finding.title}`;
  const address = data.reports.split("/").map(encodeURIComponent).join("/");
  const link = data.reports ? element("a", { href: `${address}#f${result.finding}` }, text) : text;
  return element("div", { className: "lead" }, link, finding.known ? ` (known: ${finding.known})` : "");
}

function resultRow(result) {
  const notes = [
    result.fallback && "on eager's kernels",
    result.change && `was ${result.earlier}`,
    result.expected && "expected to fail",
  ].filter(Boolean);
  return element("tr", {},
    element("th", { className: "name" }, data.backends[result.backend]),
    element("td", { className: "name" }, box([result]), ` ${[result.verdict, ...notes].join(", ")}`),
    element("td", { className: "prose" }, data.details[result.detail], findingOf(result)));
}

function caseSection([test, own]) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const glob = test.name.replace(/[*?[\\(]/g, "\\$&");
  const command = `conformance run --suite ${quoted(data.suite)} --filter ${quoted(glob)} --backend NAME --out DIR`;
  return element("section", {},
    element("h3", {}, test.name),
    element("pre", {}, test.source),
    element("table", {}, ...own.map(resultRow)),
    element("small", {}, element("code", {}, command)));
}

function reveal() {
  const own = results.filter((result) => location.hash.endsWith(result.test.dtype) && addressOf(result.test) === location.hash);
  if (own.length === 0) return dialog.close();
  const { op, dtype } = own[0].test;
  const sections = [...Map.groupBy(own, (result) => result.test)].map(caseSection);
  dialog.lastElementChild.replaceChildren(element("h2", {}, `${op} in ${dtype}`), ...sections);
  dialog.showModal();
}

function listChanges() {
  const section = document.getElementById("changes");
  const changed = ["worse", "better", "other"].flatMap((kind) => results.filter((result) => result.change === kind));
  const count = changed.length === 1 ? "1 result has changed." : `${changed.length || "No"} results have changed.`;
  const rest = changed.length > maxListedChanges ? " These are the first; the table can show the rows of all." : "";
  section.hidden = !data.compared;
  section.querySelector("p").textContent = count + rest;
  section.querySelector("ul").append(...changed.slice(0, maxListedChanges).map((result) => (
    element("li", { className: result.change },
      element("a", { href: addressOf(result.test) }, result.test.name),
      ` on ${data.backends[result.backend]}: ${result.earlier} → ${result.verdict}`)
  )));
}

form.elements.backend.append(...data.backends.map((name, index) => element("option", { value: index }, name)));
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
dialog.addEventListener("close", () => history.replaceState(null, "", location.href.split("#")[0]));
addEventListener("hashchange", reveal);
listChanges();
filter();
reveal();
