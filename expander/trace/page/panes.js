// Shows one step: where it comes from, its call, rule, bindings, result and final code.

function say(id, ...children) {
  byId(id).replaceChildren(element("span", "faint", ...children));
}

function showSection(id, isShown) {
  byId(id).parentNode.hidden = !isShown;
}

function showPath(step, isWhole = false) {
  const path = [];
  for (let each = step; each; each = steps[each.parent]) path.push(each);
  path.reverse();
  const crumb = (each) => (each === step ? element("b", "", inOrder(each.name)) : linkTo(each.index, inOrder(each.name)));
  const crumbs = path.length > 6 && !isWhole
    ? [crumb(path[0]), cutButton(counted(path.length - 4, "more call"), () => showPath(step, true)), ...path.slice(-3).map(crumb)]
    : path.map(crumb);
  const nodes = [element("span", "faint", inOrder(step.root.at)), ...crumbs.flatMap((each) => [element("span", "faint", "›"), each])];
  if (step.failure > step.index) {
    nodes.push(Object.assign(linkTo(step.failure, `fails at step ${step.failure + 1}`), { className: "failed" }));
  }
  byId("path").replaceChildren(fragmentOf(nodes));
}

// An excerpt points at columns, so its lines must not wrap.
function showReports(pane, texts) {
  pane.replaceChildren();
  showLines(pane, texts.join("\n\n").split("\n"), (line) => [element("span", /^\d* *\|/.test(line) ? "excerpt" : "", inOrder(line))]);
}

function showRule(step) {
  const rule = rules[step.rule];
  const name = rule ? rule.name.replace("r", "R") : step.misses ? "Rules, closest first" : step.isProcedural ? "Macro" : "Rule";
  byId("rule-name").textContent = name;
  byId("rule-at").replaceChildren(inOrder(rule?.at ?? step.definedAt ?? ""));
  byId("rule-at").title = rule?.file ?? "";
  if (rule) return showWords(byId("rule"), ruleWords(rule), 1500);
  if (!step.misses) return say("rule", step.isProcedural ? "A proc macro has no rules: it is a program." : "No rule was applied.");
  byId("rule").replaceChildren(fragmentOf(step.misses.flatMap(([number, complaint]) => {
    const matcher = element("div", "");
    showWords(matcher, ruleWords(rules[number], false), 200);
    const label = element("div", "complaint", inOrder(`${rules[number].name}: ${complaint}`));
    label.title = rules[number].at;
    return [matcher, label];
  })));
}

// Gives the words that it shows.
function showBindings(step) {
  showSection("bindings", step.bindings?.length);
  const values = [];
  byId("bindings").replaceChildren(...(step.bindings ?? []).flatMap((binding, variable) => {
    const name = rules[step.rule].variables[variable];
    const [words, value] = [bindingWords(binding, variable, name.endsWith(":tt")), element("pre", "")];
    for (const word of words) word.space &&= " ";
    if (words.length) showWords(value, words, 48);
    else value.append(element("span", "faint", "nothing"));
    if (isRepeated(binding)) value.title = counted(roundCount(binding), "round");
    values.push(words);
    return [element("pre", "", coloured(variable, inOrder(name))), value];
  }));
  return values.flat();
}

function showResult(step) {
  const found = resultWords(step);
  showSection("result", found);
  const words = found ?? [];
  linkCalls(words, step);
  if (words.length) showWords(byId("result"), words, 600);
  else say("result", "nothing");
  // A derive or an attribute is a call too, but has no `!` to hang a link on.
  const linked = new Set(words.map((word) => word.link));
  const others = [];
  for (let child = steps[step.index + 1]; child?.parent === step.index; child = steps[child.end]) {
    if (!linked.has(child.index)) others.push(others.length ? ", " : "also calls ", linkTo(child.index, inOrder(child.name)));
  }
  const rest = others.splice(16);
  if (rest.length) others.push(" ", cutButton(counted(rest.length / 2, "more call"), (button) => button.replaceWith(fragmentOf(rest))));
  byId("other-calls").replaceChildren(...others);
  return words;
}

function showFinalCode(step) {
  const { code, failure } = step.root;
  if (code === undefined || !step.range) {
    const reason = failure === undefined ? [] : [", since ", linkTo(failure, `step ${failure + 1}`), " fails"];
    return say("final", "None: the call stays as it is written", ...reason, ".");
  }
  const [start, stop] = step.range;
  if (start === stop) return say("final", "nothing");
  const indent = /^ */.exec(code.slice(code.lastIndexOf("\n", start) + 1, start))[0];
  const lines = code.slice(start, stop).split("\n").map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
  const below = renames.filter((rename) => rename.steps.some((index) => index >= step.index && index < step.end));
  const byName = new Map(below.map((rename) => [rename.new, rename]));
  const names = byName.size && new RegExp(`(?<![\\p{L}\\p{N}_])(${[...byName.keys()].join("|")})(?![\\p{L}\\p{N}_])`, "u");
  const nodesOf = (line) => (names && !RIGHT_TO_LEFT.test(line) ? line.split(names) : [line])
    .map((part, index) => (index % 2 ? renamedNode(part, byName.get(part)) : inOrder(part)));
  byId("final").replaceChildren();
  showLines(byId("final"), lines, nodesOf);
}

function showRenames(words) {
  const parts = words.flatMap((word) => marks[word.mark]?.parts ?? []);
  const numbers = new Set(parts.filter((part) => typeof part !== "string").map((part) => part[1]));
  showSection("renames", numbers.size);
  byId("renames").replaceChildren(fragmentOf([...numbers].map((number) => {
    const { old, macro, step, at, new: name } = renames[number];
    const code = (text) => element("code", "", inOrder(text));
    const owner = macro ? ["the ", code(old), " of ", code(macro)] : ["your own ", code(old)];
    const made = step === null ? [] : [", from ", linkTo(step, `step ${step + 1}`)];
    return element("p", "", code(name), " is ", ...owner, ...made, element("span", "faint", " (", inOrder(at), ")"));
  })));
}

function showStep(step) {
  showPath(step);
  showSection("error", step.errors);
  showReports(byId("error"), step.errors ?? []);
  byId("called-at").replaceChildren(step.at ? inOrder(step.at) : element("span", "", "from ", linkTo(step.parent, `step ${step.parent + 1}`)));
  const call = callWords(step);
  linkCalls(call, step);
  showWords(byId("call"), call, 160);
  showRule(step);
  showRenames(call.concat(showBindings(step), showResult(step)));
  showFinalCode(step);
  highlightMatches();
  for (const pane of document.querySelectorAll("main, main [tabindex]")) pane.scrollTo(0, 0);
}

onmouseover = (event) => {
  const lit = event.target.closest?.("[data-variable]")?.dataset.variable;
  for (const span of document.querySelectorAll(".lit")) span.classList.remove("lit");
  for (const span of document.querySelectorAll(`[data-variable="${lit}"]`)) span.classList.add("lit");
};
