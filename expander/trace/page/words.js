// Spells out the pieces that pieces.py describes, as words: {text, space, variable} and the piece's own fields.

const OPENERS = new Set("([{");
const CLOSERS = new Set(")]}");
const PLAIN = {};
const isLetter = (character) => character >= "0" && /\w/.test(character);
const isQuote = (word) => word.text === "«" || word.text === "»";
const lengthOf = (piece) => (piece.to === undefined ? 1 : piece.to - piece.from);

function withSpace(piece, space) {
  return typeof piece === "string" ? space + piece.replace(/^[ \n]/, "") : { ...piece, space };
}

// Some of a list's trees, one piece for each.
function itemsOf(pieces, from, to, items = []) {
  let start = 0;
  for (const piece of pieces) {
    if (start >= to) break;
    const length = lengthOf(piece);
    if (start + length > from && piece.to === undefined) {
      items.push(piece);
    } else if (start + length > from) {
      const first = items.length;
      itemsOf(trees[piece.tree], piece.from + Math.max(0, from - start), piece.from + Math.min(length, to - start), items);
      if (start >= from && items.length > first) items[first] = withSpace(items[first], piece.space ?? "");
    }
    start += length;
  }
  return items;
}

const isRepeated = (binding) => Boolean(binding.rounds ?? binding.each);
const roundCount = (binding) => binding.rounds?.length ?? binding.each.reduce((sum, piece) => sum + lengthOf(piece), 0);
const roundsOf = (binding, count) => binding.rounds ?? itemsOf(binding.each, 0, count);

// `most` may limit the `words` in all, those of one variable's `value`, and the `rounds` of a repetition.
function spell(pieces, bindings = [], most = {}) {
  const { words: mostWords = Infinity, value: mostOfValue = () => Infinity, rounds: mostRounds = Infinity } = most;
  const words = [];
  let space; // overrides that of the next word

  function add(text, ownSpace, variable, { mark, call, site } = PLAIN) {
    const before = words.length ? words[words.length - 1].text : "";
    const gap = (space ?? ownSpace) || (isLetter(text[0]) && isLetter(before[before.length - 1]) ? " " : "");
    words.push({ text, space: gap, variable, mark, call, site });
    space = undefined;
  }

  // It yields what it would call, since trees can nest deeper than the stack allows.
  function* walk(list, values, variable) {
    for (const piece of list) {
      if (typeof piece === "string") {
        const own = piece[0] === " " || piece[0] === "\n" ? piece[0] : "";
        add(piece.slice(own.length), own, variable);
      } else if (piece.text !== undefined) {
        add(piece.text, piece.space ?? "", variable, piece);
      } else {
        const outer = space;
        space ??= piece.space ?? "";
        yield* inside(piece, values, variable);
        // It came to nothing, so what follows keeps its own space, unless it now starts a line or a group.
        if (space === " " || (space === "" && !OPENERS.has(words.at(-1)?.text))) space = outer;
      }
      if (words.length > mostWords || words.length > valueEnd) yield;
    }
  }

  function* inside(piece, values, variable) {
    if (piece.repeat) {
      yield repeat(piece, piece.values ?? values, variable);
    } else if (piece.tree !== undefined) {
      const tree = trees[piece.tree];
      const room = Math.min(mostWords, valueEnd) - words.length + 1;
      const items = piece.to === undefined ? tree : itemsOf(tree, piece.from, Math.min(piece.to, piece.from + room));
      yield walk(items, values, variable);
    } else if (variable !== undefined) {
      yield walk([values[piece.variable]], [], variable);
    } else {
      [valueDepth, valueEnd] = [stack.length, words.length + mostOfValue(piece.variable)];
      yield walk([values[piece.variable]], [], piece.variable);
      valueEnd = Infinity;
    }
  }

  function* repeat(piece, values, variable) {
    const over = piece.over.filter((index) => isRepeated(values[index]));
    const count = over.length && Math.min(...over.map((index) => roundCount(values[index])));
    const shown = Math.min(count, mostRounds * (piece.between === undefined ? 2 : 1));
    const columns = over.map((index) => roundsOf(values[index], shown));
    const inner = [...values];
    for (let round = 0; round < shown; round++) {
      over.forEach((index, column) => (inner[index] = columns[column][round]));
      if (round && piece.separator) add(piece.separator, /^[,;.:]/.test(piece.separator) ? "" : " ", variable);
      if (round) space = piece.between ?? columns[0][round].space ?? /^[ \n]?/.exec(columns[0][round])[0];
      yield walk(piece.repeat, inner, variable);
    }
    if (shown < count) add("…", " ", variable);
  }

  let [valueDepth, valueEnd] = [0, Infinity];
  const stack = [walk(pieces, bindings)];
  while (stack.length) {
    const { done, value } = stack.at(-1).next();
    if (done) stack.pop();
    else if (value) stack.push(value);
    else {
      stack.length = words.length > mostWords ? 0 : valueDepth;
      add("…", "", undefined);
    }
  }
  return words;
}

// The tokens of the call, each with the variable that took it.
function callWords(step) {
  const words = spell(step.call);
  const matched = step.bindings ? spell(rules[step.rule].matcher, step.bindings).filter((word) => !isQuote(word)) : [];
  let next = 0;
  for (const word of words.slice(1, -1)) {
    if (isQuote(word)) word.variable = matched[next - (word.text === "»")]?.variable;
    else if (word.text === matched[next]?.text) word.variable = matched[next++].variable;
    else if (word.text === matched[next]?.text + matched[next + 1]?.text) word.variable = matched[(next += 2) - 2].variable; // a `>>` that was split
  }
  const head = step.attribute ? spell([`${step.name.slice(0, -1)}(`, ...step.attribute, ")]"]) : [{ text: step.name, space: "" }];
  return head.concat(spaced(words, step.isItem ? "\n" : words[0]?.text === "{" ? " " : ""));
}

function spaced(words, space) {
  if (words.length) words[0].space = space;
  return words;
}

// Undefined where the step failed before it had a result.
function resultWords(step) {
  if (!step.output && (!step.bindings || step.isStopped)) return undefined;
  const words = step.output ? spell(step.output) : spell(rules[step.rule].body, step.bindings);
  const counts = new Map();
  for (const word of words) {
    const mark = (word.mark ??= step.marks?.[word.site]);
    if (mark === undefined) continue;
    const nth = counts.get(mark) ?? 0;
    counts.set(mark, nth + 1);
    const exception = step.exceptions?.[mark]?.[nth];
    if (exception !== undefined) word.mark = exception ?? undefined;
  }
  for (const [site, targets] of Object.entries(step.links ?? {})) {
    const openers = words.filter((word) => word.site === Number(site));
    if (openers.length === targets.length) openers.forEach((word, round) => (word.call = targets[round] ?? undefined));
  }
  return words;
}

// The rule as it is written.
function ruleWords(rule, hasBody = true) {
  const names = rule.variables.map((variable) => variable.slice(1, variable.indexOf(":")));
  const [matcher, body] = rule.text.map((piece, side) => {
    const words = spell([piece]);
    words.forEach((word, index) => {
      const variable = word.text === "$" ? names.indexOf(words[index + 1].text.replace(/^r#/, "")) : -1;
      if (variable >= 0) for (const part of words.slice(index, index + (side ? 2 : 4))) part.variable = variable;
    });
    return words;
  });
  return hasBody ? [...matcher, { text: "=>", space: " " }, ...spaced(body, " ")] : matcher;
}

// Token trees are set off by spaces, since commas are often among them.
function bindingWords(binding, variable, isTree) {
  const [pieces, values] = [[], []];
  (function add(each, space) {
    if (!isRepeated(each)) return pieces.push({ space, variable: values.push(each) - 1 });
    pieces.push(`${space}[`);
    roundsOf(each, Infinity).forEach((round, index) => {
      if (index && !(isTree && each.each)) pieces.push(",");
      add(round, index ? " " : "");
    });
    pieces.push("]");
  })(binding, "");
  const words = spell(pieces, values);
  for (const word of words) if (word.variable !== undefined) word.variable = variable;
  return words;
}

const oneLine = (words) => words.map((word, index) => (index && word.space ? " " : "") + word.text).join("");

// The arguments, without the long lists that a step only passes on.
function briefCall(step, most) {
  if (!step.bindings || step.parent === undefined) return spaced(spell(step.call, [], most), step.isItem ? " " : "");
  const [opener] = spell(step.call, [], { words: 0 });
  const closer = { text: ")]}"["([{".indexOf(opener.text)], space: "" };
  return [opener, ...spaced(spell(rules[step.rule].matcher, step.bindings, most), ""), closer];
}

// What a step handles. A long value that the step before had too is only being carried along, and is left out.
function summary(step) {
  const briefly = (each) => briefCall(each, { words: 120, value: () => 12, rounds: 2 });
  const startOf = (each, words, name) => {
    const variable = rules[each.rule].variables.indexOf(name);
    return oneLine(words.filter((word) => word.variable === variable)).slice(0, 16);
  };
  const [words, parent] = [briefly(step), steps[step.parent]];
  const before = parent?.name === step.name && parent.bindings && step.bindings && briefly(parent);
  const isCarried = (before ? rules[step.rule].variables : []).map((name) => {
    const start = startOf(step, words, name);
    return start.length === 16 && start === startOf(parent, before, name);
  });
  for (const word of words) if (/^[,;:]$/.test(word.text)) word.space = "";
  const text = oneLine(words.map((word) => (isCarried[word.variable] ? { ...word, text: "…" } : word)));
  return text.replaceAll("$crate::", "").replace(/\s+/g, " ").replace(/…([ ,]*…)+/g, "…").slice(0, 400);
}
