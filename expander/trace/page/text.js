// Puts words and text into a pane. Nothing from the source is ever read as markup.

const HUES = [215, 145, 280, 35, 185, 320, 85, 250, 55, 165];
const LONGEST_WORD = 240;
const OPENED_AT_ONCE = 20000; // words
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const CONTROL = /([\u202a-\u202e\u2066-\u2069])/;
const ONE_TOKEN = /("(?:[^"\\\n]|\\.)*"|\/\/.*|[\p{L}\p{M}\p{N}_]+)/u;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function fragmentOf(nodes) {
  const fragment = new DocumentFragment();
  for (const node of nodes) fragment.append(node);
  return fragment;
}

// A name or a string reads in its own direction, and the tokens around it stay in the compiler's order.
// A character that would reorder them is shown by its number.
function inOrder(text) {
  if (!RIGHT_TO_LEFT.test(text) && !CONTROL.test(text)) return text;
  const visible = (part) => part.split(CONTROL).map((each, index) =>
    (index % 2 ? element("span", "control", `U+${each.codePointAt(0).toString(16).toUpperCase()}`) : each));
  return fragmentOf(text.split(ONE_TOKEN).flatMap((part) =>
    (RIGHT_TO_LEFT.test(part) ? Object.assign(element("bdi", "", ...visible(part)), { dir: "ltr" }) : visible(part))));
}

function linkTo(index, ...children) {
  const link = element("a", "", ...children);
  link.href = `#${index + 1}`;
  link.title = `step ${index + 1}`;
  link.dataset.step = index;
  return link;
}

function coloured(variable, ...children) {
  const span = element("span", "", ...children);
  span.dataset.variable = variable;
  span.style.setProperty("--hue", HUES[variable % HUES.length]);
  return span;
}

// Stands for what is left out, until it is pressed. `leftOut` gives that text to a search.
function cutButton(label, open, leftOut = () => "") {
  const button = element("button", "cut", `… ${label}`);
  Object.assign(button, { title: "Show", leftOut });
  button.onclick = () => {
    const pane = button.closest("[tabindex]");
    open(button);
    pane?.focus({ preventScroll: true });
    highlightMatches();
  };
  return button;
}

function whose(rename) {
  if (!rename.macro) return `your own ${rename.old}`;
  return `the ${rename.old} of ${rename.macro}`;
}

function renamedNode(text, rename) {
  const span = element("span", "renamed", inOrder(text));
  if (text !== rename.new) span.dataset.new = rename.new;
  span.title = `${rename.new} is ${whose(rename)} (${rename.at})`;
  return span;
}

function wordNode(word) {
  const mark = marks[word.mark];
  if (mark?.blame) return Object.assign(element("span", "blamed", inOrder(word.text)), { title: mark.blame });
  if (mark) {
    const parts = mark.parts.map((part) => (typeof part === "string" ? inOrder(part) : renamedNode(part[0], renames[part[1]])));
    return Object.assign(element("bdi", "", ...parts), { dir: "ltr" });
  }
  if (word.text.length <= LONGEST_WORD) return inOrder(word.text);
  const head = word.text.slice(0, LONGEST_WORD / 2).replace(/[\ud800-\udbff]$/, "");
  const span = element("span", "", inOrder(head));
  const label = counted(word.text.length - head.length, "more character");
  span.append(cutButton(label, () => span.replaceChildren(inOrder(word.text)), () => word.text.slice(head.length)));
  return span;
}

// Gives each opener the index after its closer, and each word that starts a line its indent.
function layOut(words) {
  const open = [];
  let indent = 0;
  words.forEach((word, index) => {
    const closed = CLOSERS.has(word.text) ? open.pop() : undefined;
    if (closed) closed.end = index + 1;
    if (word.space === "\n" && index) indent = closed ? closed.indent : Math.min(40, (open.at(-1)?.indent ?? -4) + 4);
    word.indent = indent;
    if (OPENERS.has(word.text)) open.push(word);
    // A field or an `@tag` may be the very token that is a variable elsewhere.
    const isNoVariable = /^(\.|::)$/.test(words[index - 1]?.text) || (words[index - 1]?.text === "@" && !word.space);
    if (isNoVariable && marks[word.mark]?.parts) word.mark = undefined;
  });
}

// Turns the name of each call that became a step below this one into a link.
function linkCalls(words, step) {
  const met = new Map();
  words.forEach((word, index) => {
    if (word.call === undefined || words[index - 1]?.text !== "!" || index < 2) return;
    if (!met.has(word.call)) {
      const copies = steps[word.call].copies ?? [word.call];
      met.set(word.call, copies.filter((each) => each > step.index && each < step.end).reverse());
    }
    const left = met.get(word.call);
    words[index - 2].link = words[index - 1].link = left.length > 1 ? left.pop() : left[0];
  });
}

// Chooses what to leave out, so that about `room` words remain. Each long group, and each long run of one
// variable, loses its own middle: what stands between a muncher's two lists is what it is working on.
function findCuts(words, start, stop, room, cuts = new Map(), isRun = false) {
  if (stop - start <= room + 8) return cuts;
  let units = [];
  for (let index = start; index < stop; index = units.at(-1).stop) {
    units.push({ start: index, stop: words[index].end ?? index + 1, variable: words[index].variable });
  }
  const runs = [];
  for (const unit of units) {
    const back = unit.variable === undefined ? 0 : [1, 2].find((distance) => runs.at(-distance)?.variable === unit.variable);
    const isJoined = back === 1 || (back === 2 && runs.at(-1).stop - runs.at(-1).start === 1);
    runs.push(isJoined ? { ...unit, start: runs.splice(-back)[0].start, isRun: true } : unit);
  }
  if (!isRun && runs.length > 1) units = runs;
  const size = (unit) => unit.stop - unit.start;
  const long = units.filter((unit) => size(unit) > room / 3);
  const spare = room - (stop - start - long.reduce((sum, unit) => sum + size(unit), 0));
  const share = Math.max(room / 3, spare / (long.length || 1));
  let [head, tail] = [0, units.length];
  for (let used = 0; head < tail && used < room * 0.8; head++) used += Math.min(size(units[head]), share);
  for (let used = 0; head < tail && used < room * 0.2; tail--) used += Math.min(size(units[tail - 1]), share);
  if (head < tail && units[tail - 1].stop - units[head].start > 8) cuts.set(units[head].start, units[tail - 1].stop);
  else head = tail;
  for (const unit of [...units.slice(0, head), ...units.slice(tail)]) {
    if (size(unit) <= share) continue;
    if (unit.isRun) findCuts(words, unit.start, unit.stop, share, cuts, true);
    else findCuts(words, unit.start + 1, unit.stop - 1, Math.max(0, share - 2), cuts);
  }
  return cuts;
}

function lineOf(indent) {
  const line = element("span", "line", " ".repeat(indent));
  line.style.setProperty("--indent", indent);
  return line;
}

function showWords(pane, words, room) {
  layOut(words);
  const cuts = findCuts(words, 0, words.length, room);
  (function draw() {
    const lines = [lineOf(0)];
    let holder, link, previous;
    for (let index = 0; index < words.length; index = cuts.get(index) ?? index + 1) {
      const word = words[index];
      const isCut = cuts.has(index);
      const isSameRun = !isCut && previous && word.variable === previous.variable && word.space !== "\n";
      if (index && word.space === "\n") {
        lines.at(-1).append("\n");
        lines.push(lineOf(word.indent));
      } else if (index && word.space) {
        (isSameRun ? holder : lines.at(-1)).append(" ");
      }
      if (!isSameRun) {
        holder = word.variable === undefined || isCut ? lines.at(-1) : lines.at(-1).appendChild(coloured(word.variable));
      }
      if (isCut) {
        const [start, stop] = [index, cuts.get(index)];
        const open = () => {
          cuts.delete(start);
          if (stop - start > OPENED_AT_ONCE) cuts.set(start + OPENED_AT_ONCE, stop);
          draw();
        };
        holder.append(cutButton(counted(stop - start, "more token"), open, () => oneLine(words.slice(start, stop))));
      } else if (word.link === undefined) {
        holder.append(wordNode(word));
      } else {
        if (!isSameRun || previous.link !== word.link) link = holder.appendChild(linkTo(word.link));
        link.append(wordNode(word));
      }
      previous = isCut ? undefined : word;
    }
    pane.replaceChildren(fragmentOf(lines));
    pane.normalize();
  })();
}

// `nodesOf` makes the content of one line.
function showLines(pane, lines, nodesOf, most = 300) {
  pane.append(fragmentOf(lines.slice(0, most).map((text, index) => {
    const indent = /^ */.exec(text)[0].length;
    const line = lineOf(indent);
    line.append(fragmentOf(nodesOf(text.slice(indent))), index < lines.length - 1 ? "\n" : "");
    return line;
  })));
  if (lines.length <= most) return;
  const rest = lines.slice(most);
  const open = (button) => {
    button.remove();
    showLines(pane, rest, nodesOf, OPENED_AT_ONCE / 4);
  };
  pane.append(cutButton(counted(rest.length, "more line"), open, () => rest.join("\n")));
}
