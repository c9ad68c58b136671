// Whatever came from the game enters the page as text nodes, never as markup.

const $ = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const duration = (micros) => (micros < 1000 ? `${micros.toFixed(1)} µs` : `${(micros / 1000).toFixed(2)} ms`);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const percent = (share) => `${100 * share}%`;
const classOf = (reason) => reason.replace(" ", "-");
const joined = (parts, between) => parts.flatMap((part, at) => (at ? [between, part] : [part]));

/** Children that are falsy are left out. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function link(text, onclick) {
  return Object.assign(element("button", "link", text), { onclick });
}

/** `from` and `to` are shares of the lane's width. */
function bar(className, from, to) {
  const made = element("div", `bar ${className}`);
  made.style.left = `min(${percent(from)}, 100% - 3px)`;
  made.style.width = percent(to - from);
  return made;
}

/** Calls `work` only when an argument differs from last time, so that what it drew keeps the focus. */
function whenChanged(work) {
  let last, result;
  return (...inputs) => {
    if (!last || inputs.some((input, at) => input !== last[at])) [last, result] = [inputs, work(...inputs)];
    return result;
  };
}

/** How many of `items` have each key, the most common first. */
function tally(items, keyOf) {
  const counts = new Map();
  for (const item of items) {
    const key = keyOf(item);
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]);
}

/** `actionsFor` gives what each key does at the time of the press. */
function onKeys(target, actionsFor) {
  target.addEventListener("keydown", (event) => {
    const isShortcut = (event.altKey || event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    const action = !isShortcut && !event.defaultPrevented && actionsFor(event)[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

