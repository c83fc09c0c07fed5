// Moving between steps. A jump makes an entry in the browser's history, and a single step changes the entry.

const failures = steps.filter((step) => step.errors).map((step) => step.index);
const visits = []; // the step at each entry
let visit = history.state?.visit ?? 0;
let lastVisit = visit;

function show(index) {
  current = visits[visit] = Math.max(0, Math.min(steps.length - 1, index));
  showStep(steps[current]);
  revealRow();
  byId("count").textContent = `step ${current + 1} of ${steps.length}`;
  byId("slider").value = current;
  for (const id of ["previous", "next", "over", "out"]) byId(id).disabled = !steps[targets[id]()];
  byId("back").disabled = visit === 0;
  byId("forward").disabled = visit >= lastVisit;
}

// Browsers limit how often the address may change, and a held key would reach that limit.
let remembering;
function remember() {
  clearTimeout(remembering);
  history.replaceState({ visit }, "", `#${current + 1}`);
}

function stepTo(index) {
  if (!steps[index]) return;
  show(index);
  clearTimeout(remembering);
  remembering = setTimeout(remember, 200);
}

function jump(index) {
  if (!steps[index] || index === current) return;
  remember();
  lastVisit = ++visit;
  history.pushState({ visit }, "", `#${index + 1}`);
  show(index);
}

// Without a state, the address was typed.
function arrive(state) {
  clearTimeout(remembering);
  if (state) visit = state.visit;
  else lastVisit = ++visit;
  lastVisit = Math.max(lastVisit, visit);
  show((state ? visits[visit] : undefined) ?? (Number.parseInt(location.hash.slice(1)) - 1 || 0));
  remember();
}

const targets = {
  previous: () => current - 1,
  next: () => current + 1,
  over: () => steps[current].end,
  out: () => steps[current].parent,
  failure: () => failures.find((index) => index > current) ?? failures[0],
};

// So many rows up or down in the list, which may be folded or filtered.
function rowAt(distance) {
  const after = listed.findIndex((step) => step.index >= current + (distance > 0));
  const position = (after < 0 ? listed.length : after) + distance - (distance > 0);
  return listed[Math.max(0, Math.min(listed.length - 1, position))]?.index;
}

function nextMatch(isBackwards) {
  const match = isBackwards
    ? (listed.findLast((step) => step.index < current) ?? listed.at(-1))
    : (listed.find((step) => step.index > current) ?? listed[0]);
  if (query) jump(match?.index);
}

const actions = {
  previous: () => stepTo(targets.previous()),
  next: () => stepTo(targets.next()),
  over: () => jump(targets.over()),
  out: () => jump(targets.out()),
  failure: () => jump(targets.failure()),
  back: () => visit > 0 && history.back(),
  forward: () => visit < lastVisit && history.forward(),
};
const keys = {
  ArrowLeft: actions.previous, k: actions.previous, ArrowRight: actions.next, j: actions.next,
  n: actions.over, u: actions.out, e: actions.failure, b: actions.back, f: actions.forward,
  "/": () => byId("search").select(),
  Escape: () => byId("list").focus(),
};
// In a pane, these scroll it instead.
const listKeys = {
  ArrowUp: () => stepTo(rowAt(-1)), ArrowDown: () => stepTo(rowAt(1)),
  PageUp: () => stepTo(rowAt(-25)), PageDown: () => stepTo(rowAt(25)),
  Home: () => jump(0), End: () => jump(steps.length - 1),
  " ": () => toggleFold(steps[current]),
};
const searchKeys = {
  Enter: (event) => nextMatch(event.shiftKey), ArrowUp: listKeys.ArrowUp, ArrowDown: listKeys.ArrowDown,
  Escape: () => {
    search((byId("search").value = ""));
    keys.Escape();
  },
};

function actionFor({ key, target }) {
  if (target === byId("search")) return searchKeys[key];
  if (target === byId("slider") && key.length > 1 && key !== "Escape") return undefined;
  const isPressed = key === " " && target.matches("button, summary");
  const scrollsSideways = /Left|Right/.test(key) && target.matches("pre") && target.scrollWidth > target.clientWidth;
  if (isPressed || scrollsSideways) return undefined;
  return keys[key] ?? (target.closest("main") ? undefined : listKeys[key]);
}

function start() {
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  onkeydown = (event) => {
    const action = event.ctrlKey || event.metaKey || event.altKey || event.isComposing ? undefined : actionFor(event);
    if (!action) return;
    event.preventDefault();
    action(event);
  };
  onclick = (event) => {
    const link = event.target.closest("a[data-step]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    jump(Number(link.dataset.step));
  };
  onpopstate = (event) => arrive(event.state);
  onresize = byId("list").onscroll = drawRows;
  byId("search").oninput = (event) => search(event.target.value);
  // One drag is one jump.
  let isDragging = false;
  byId("slider").oninput = (event) => {
    (isDragging ? stepTo : jump)(Number(event.target.value));
    isDragging = true;
  };
  byId("slider").onchange = () => (isDragging = false);
  byId("slider").max = steps.length - 1;
  listSteps();
  arrive({ visit });
}

document.title = `${title} · macro expansion`;
byId("title").append(inOrder(title));
byId("failure").textContent = counted(failures.length, "failure");
byId("failure").hidden = !failures.length;
byId("other").hidden = !reports.length;
byId("other").firstChild.append(`${counted(reports.length, "report")} outside these steps`);
showReports(byId("reports"), reports);
if (steps.length) {
  start();
} else {
  byId("other").open = true;
  document.querySelector("main").replaceChildren("No call was expanded.", byId("other"));
  for (const control of document.querySelectorAll("button, input")) control.disabled = true;
}
