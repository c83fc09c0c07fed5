// The tree of steps at the side, and the search that filters it.

const ROW = 38;
let current = 0;
let listed = []; // the steps that have a row
let query; // a regular expression, while there is a search

// A step's subtree is the steps from it up to `end`. `failure` is the first of them that failed.
steps.forEach((step, index) => {
  Object.assign(step, { index, end: index + 1, root: steps[step.parent]?.root ?? step });
  if (step.copyOf !== undefined) (steps[step.copyOf].copies ??= [step.copyOf]).push(index);
});
for (const step of steps.toReversed()) {
  if (step.errors) step.failure = step.index;
  const parent = steps[step.parent];
  if (parent) Object.assign(parent, { end: Math.max(parent.end, step.end), failure: step.failure ?? parent.failure });
}
// A child that carries nearly all the work on stays in its parent's column, or a muncher would drift off.
for (const step of steps) {
  const parent = steps[step.parent];
  const carriesOn = parent?.parent !== undefined && (step.end - step.index) * 4 >= (parent.end - parent.index - 1) * 3;
  step.indent = parent ? parent.indent + !carriesOn : 0;
  step.isFolded = !parent && steps.length > 40 && step.end > step.index + 1 && step.end - step.index < steps.length;
}

// Any space between tokens will do.
function patternOf(text) {
  const tokens = text.match(/[\p{L}\p{M}\p{N}_]+|\S/gu);
  return tokens ? new RegExp(tokens.map((token) => token.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&")).join("\\s*"), "giu") : undefined;
}

// A written call is searched whole. A step that only passes a long list on would match all that is in it.
function searchedText(step) {
  const most = { value: (variable) => (rules[step.rule].variables[variable].endsWith(":tt") ? 6 : 200), rounds: 2 };
  const result = step.output ? spell(step.output) : step.bindings && !step.isStopped ? spell(rules[step.rule].body, step.bindings, most) : [];
  const call = oneLine(briefCall(step, step.parent === undefined ? {} : most));
  return [step.name + call, oneLine(result), step.at ?? "", ...(step.errors ?? [])].join("\0");
}

function listSteps() {
  listed = [];
  if (query) {
    const named = new RegExp(`^${query.source}$`, "iu");
    listed = steps.filter((step) => named.test(step.name));
    if (!listed.length) listed = steps.filter((step) => (step.text ??= searchedText(step)).search(query) >= 0);
  } else {
    for (let step = steps[0]; step; step = steps[step.isFolded ? step.end : step.index + 1]) listed.push(step);
  }
  byId("found").textContent = query ? counted(listed.length, "step") : "";
  byId("rows").style.height = `${listed.length * ROW}px`;
}

function rowOf(step, position) {
  const size = step.end - step.index;
  const isFolded = step.isFolded && !query;
  const line = step.at?.match(/^(.*):(\d+):\d+$/);
  const place = line && (line[1] === title ? `line ${line[2]}` : `${line[1].split(/[\\/]/).at(-1)}:${line[2]}`);
  const note = [step.errors ? "failed" : isFolded ? counted(size, "step") : !place && rules[step.rule]?.name.replace(/ of.*/, ""), place];
  step.summary ??= summary(step);
  const twisty = element("span", "twisty", size === 1 || query ? "" : isFolded ? "▸" : "▾");
  const name = element("span", "name", element("span", "faint", `${step.index + 1} `), element("b", "", inOrder(step.name)));
  const row = element("div", "row", twisty, name, element("span", "note", inOrder(note.filter(Boolean).join(" · "))));
  row.append(element("span", "summary", inOrder(step.summary.replace(/^[([{](.*?)[)\]}]?$/, "$1").trim())));
  row.classList.toggle("failed", Boolean(step.errors));
  row.classList.toggle("failing", step.failure !== undefined);
  row.style.top = `${position * ROW}px`;
  row.style.paddingLeft = `${0.2 + (query ? 0 : Math.min(step.indent, 6) * 0.6)}rem`;
  Object.assign(row, { id: `row-${step.index + 1}`, role: "treeitem", ariaSelected: step.index === current, title: step.name + step.summary });
  if (twisty.textContent) row.ariaExpanded = !isFolded;
  row.onclick = (event) => (event.target === twisty && twisty.textContent ? toggleFold(step) : jump(step.index));
  return row;
}

// Only the rows in view exist, however many steps there are.
function drawRows() {
  const list = byId("list");
  const first = Math.max(0, Math.floor(list.scrollTop / ROW) - 5);
  const inView = listed.slice(first, first + Math.ceil(list.clientHeight / ROW) + 10);
  byId("rows").replaceChildren(...inView.map((step, offset) => rowOf(step, first + offset)));
  list.setAttribute("aria-activedescendant", `row-${current + 1}`);
}

function toggleFold(step) {
  step.isFolded = !step.isFolded && step.end > step.index + 1;
  listSteps();
  if (step.isFolded && current > step.index && current < step.end) jump(step.index);
  else drawRows();
}

function revealRow() {
  let position = listed.indexOf(steps[current]);
  if (position < 0 && !query) {
    for (let step = steps[steps[current].parent]; step; step = steps[step.parent]) step.isFolded = false;
    listSteps();
    position = listed.indexOf(steps[current]);
  }
  const list = byId("list");
  const margin = Math.min(2 * ROW, list.clientHeight / 4);
  const lowest = (position + 1) * ROW + margin - list.clientHeight;
  if (position >= 0) list.scrollTop = Math.min(position * ROW - margin, Math.max(list.scrollTop, lowest));
  drawRows();
}

function search(text) {
  query = patternOf(text);
  listSteps();
  byId("list").scrollTop = 0;
  revealRow();
  highlightMatches();
}

function highlightMatches() {
  const ranges = [];
  for (const pane of query ? document.querySelectorAll("main pre") : []) {
    const walker = document.createTreeWalker(pane, NodeFilter.SHOW_TEXT);
    let [node, start] = [walker.nextNode(), 0];
    const place = (offset) => {
      for (; offset > start + node.length; node = walker.nextNode()) start += node.length;
      return [node, offset - start];
    };
    for (const match of pane.textContent.matchAll(query)) {
      const range = new Range();
      range.setStart(...place(match.index));
      range.setEnd(...place(match.index + match[0].length));
      if (ranges.push(range) > 5000) break;
    }
  }
  for (const cut of document.querySelectorAll(".cut")) {
    cut.classList.toggle("found", Boolean(query) && cut.leftOut().search(query) >= 0);
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
}
