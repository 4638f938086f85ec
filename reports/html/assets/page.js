"use strict";

const form = document.getElementById("filters");
const findings = [...document.querySelectorAll(".finding")];

function matches(finding) {
  const { text, unknown } = form.elements;
  const contents = finding.textContent.toLowerCase();
  const chosen = (name) => ["", finding.dataset[name]].includes(form.elements[name].value);
  return (
    text.value.toLowerCase().split(/\s+/).every((word) => contents.includes(word)) &&
    ["severity", "culprit", "status", "backend", "verdict"].every(chosen) &&
    !(unknown.checked && "known" in finding.dataset)
  );
}

function filter() {
  for (const finding of findings) finding.hidden = !matches(finding);
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".finding:not([hidden])");
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  form.querySelector("output").textContent = `${shown} of ${findings.length}`;
}

function reveal() {
  const finding = findings.find((candidate) => `#${candidate.id}` === location.hash);
  if (!finding) return;
  form.reset();
  filter();
  finding.open = true;
  finding.scrollIntoView();
}

for (const finding of findings) {
  const code = finding.querySelector(".code");
  finding.querySelector("button").addEventListener("click", () => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(code.textContent);
  });
}
form.hidden = findings.length === 0;
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", reveal);
filter();
reveal();
