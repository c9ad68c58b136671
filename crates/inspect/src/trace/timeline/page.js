"use strict";
// Whatever came from the game enters the page as text nodes, never as markup.

const ROW = 24;
// Browsers cap an element's height, so longer lists scroll by proportion.
const MOST_PIXELS = 8e6;
const MOST_STEPS = 200;
const MOST_OWNERS = 40;
const AXIS = 18;

const $ = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const percent = (share) => `${100 * share}%`;
const classOf = (reason) => reason.replace(" ", "-");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function link(text, onclick) {
  return Object.assign(element("button", "link", text), { onclick });
}

function bar(className, from, to) {
  const made = element("div", `bar ${className}`);
  made.style.left = `min(${percent(from)}, 100% - 3px)`;
  made.style.width = percent(to - from);
  return made;
}

// The data

const data = JSON.parse($("data").textContent);
const lives = data.lives.map(([id, name, subscene, born, end, rare], index) => {
  const [died, reason, owner, origin, remark] = end ?? [null];
  return {
    index, id, subscene, born, died, owner, origin, ...rare,
    name: data.texts[name] ?? "", reason: data.texts[reason] ?? (rare?.lingered ? "remains" : "alive"), remark: data.texts[remark],
  };
});
// A pooled entity has many lives under one id.
const livesById = new Map(lives.map((life) => [life.id, []]));
for (const life of lives) livesById.get(life.id).push(life);
for (const all of livesById.values()) all.forEach((life, at) => (life.nth = all.length > 1 ? at + 1 : null));
/** The life of `id` that an event of `frame` is about: the first not to have ended before it. */
function lifeAt(id, frame) {
  const all = livesById.get(id);
  return all?.find((life) => (life.died ?? Infinity) >= frame) ?? all?.at(-1);
}
const subsceneNames = new Map(data.subscenes);

// Only frames that have events are kept, so a long idle run costs nothing.
const frames = new Map();
function frameAt(frame) {
  if (!frames.has(frame)) frames.set(frame, { frame, births: 0, deaths: 0, steps: [] });
  return frames.get(frame);
}
for (const [frame, population] of data.frames) frameAt(frame).population = population;
const pauses = [];
for (const [frame, category, start, duration, entities, text] of data.steps) {
  const record = frameAt(frame);
  record.steps.push({ category, start, duration, text });
  if (category === "initialize") record.births += entities;
  if (category === "destroy") record.deaths += entities;
  const open = pauses.at(-1)?.to === Infinity;
  if (category === "pause" && !open) pauses.push({ from: frame, to: Infinity });
  if (category === "resume" && open) pauses.at(-1).to = frame;
}
for (const life of lives) if (life.reason === "direct despawn") frameAt(life.died).deaths++;
const busy = [...frames.values()].sort((a, b) => a.frame - b.frame);
busy.forEach((record, at) => (record.population ??= busy[at - 1]?.population ?? 0));

const first = Math.min(busy[0]?.frame ?? 1, data.dropped ? Infinity : 1, data.last_frame);
const last = data.last_frame;
/** Where `frame` begins on the axis, from 0 to 1. */
const share = (frame) => (clamp(frame, first, last + 1) - first) / (last + 1 - first);
const total = (key) => busy.reduce((sum, record) => sum + record[key], 0);
const most = (key) => busy.reduce((top, record) => Math.max(top, record[key]), 0);

const state = { frame: first, shown: lives, chosen: null };

const idOf = (life) => (life.nth ? `${life.id}, life ${life.nth}` : life.id);

function labelOf(id, life = livesById.get(id)?.at(-1)) {
  const [name, which] = [life?.name || subsceneNames.get(id), life ? idOf(life) : id];
  return name ? `${name} (${which})` : which;
}

// The charts

function paint(canvas, draw) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const style = getComputedStyle(canvas);
  const box = (color, ...area) => {
    pen.fillStyle = style.getPropertyValue(color);
    pen.fillRect(...area);
  };
  const text = (words, x, y) => {
    pen.lineWidth = 3;
    pen.strokeStyle = style.getPropertyValue("--panel");
    pen.fillStyle = style.getPropertyValue("--faint");
    pen.strokeText(words, x, y);
    pen.fillText(words, x, y);
  };
  const x = (frame) => share(frame) * width;
  for (const { from, to } of pauses) box("--pause", x(from), 0, x(to) - x(from), height);
  draw({ pen, box, text, x, width, height });
  box("--text", x(state.frame + 0.5), 0, 1, height);
}

function drawPopulation({ pen, box, text, x, width, height }) {
  const peak = most("population");
  busy.forEach(({ frame, population }, at) => {
    const left = Math.floor(x(frame));
    const span = Math.floor(x(busy[at + 1]?.frame ?? Infinity)) - left;
    const top = height - 2 - (population / (peak || 1)) * (height - 18);
    pen.globalAlpha = 0.18;
    box("--accent", left, top, span, height - top);
    pen.globalAlpha = 1;
    box("--accent", left, top, Math.max(span, 1), 2);
  });
  box("--line", 0, 14, width, 1);
  text(number(peak), 2, 10);
}

function drawTurnover({ box, text, x, width, height }) {
  const half = (height - AXIS) / 2;
  const peak = Math.max(most("births"), most("deaths"));
  // One load or shutdown would flatten every other frame on a linear scale.
  const size = (count) => (Math.log1p(count) / Math.log1p(peak || 1)) * half;
  const span = Math.max(1, (x(first + 1) - x(first)) * 0.8);
  for (const { frame, births, deaths } of busy) {
    const left = Math.min(x(frame + 0.1), width - span);
    box("--birth", left, half - size(births), span, size(births));
    box("--death", left, half + 1, span, size(deaths));
  }
  box("--line", 0, half, width, 1);
  text(`${number(peak)} (log scale)`, 2, 10);
  const least = Math.max(1, ((last + 1 - first) * 70) / (width || 1));
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least);
  for (let frame = Math.ceil(first / step) * step; x(frame + 0.5) < width - 30 && frame <= last; frame += step) {
    box("--faint", x(frame + 0.5), height - AXIS + 2, 1, 12);
    text(number(frame), x(frame + 0.5) + 4, height - 4);
  }
}

function drawCharts() {
  paint($("population"), drawPopulation);
  paint($("turnover"), drawTurnover);
}

// The chosen frame

function chooseFrame(frame) {
  state.frame = clamp(frame, first, last);
  $("frame").value = state.frame;
  $("list").style.setProperty("--cursor", percent(share(state.frame + 0.5)));
  const { births, deaths, steps } = frames.get(state.frame) ?? { births: 0, deaths: 0, steps: [] };
  const population = busy.findLast((record) => record.frame <= state.frame)?.population ?? 0;
  $("frame-title").textContent = `Frame ${number(state.frame)}`;
  $("frame-summary").textContent = `${number(births)} born, ${number(deaths)} died, ${number(population)} alive`;
  showSteps(steps);
  drawCharts();
  if ($("in-frame").checked) filter();
}

function showSteps(steps) {
  const begin = steps.reduce((time, step) => Math.min(time, step.start), Infinity);
  const length = steps.reduce((time, step) => Math.max(time, step.start + step.duration - begin), 1e-3);
  const items = steps.slice(0, MOST_STEPS).map(({ category, start, duration, text }) => {
    if (!duration) return element("li", "", element("span", "", element("span", `key ${category}`), text));
    const time = duration < 1000 ? `${duration.toFixed(1)} µs` : `${(duration / 1000).toFixed(2)} ms`;
    const span = bar(category, (start - begin) / length, (start + duration - begin) / length);
    return element("li", "", element("span", "", text), element("span", "faint", time), element("div", "lane", span));
  });
  if (steps.length > MOST_STEPS) items.push(element("li", "faint", `and ${number(steps.length - MOST_STEPS)} more`));
  if (!steps.length) items.push(element("li", "faint", "Nothing ran in this frame."));
  $("steps").replaceChildren(...items);
}

// The lifespans. Only the rows in view exist.

function filter() {
  const words = $("search").value.trim().toLowerCase();
  const [reason, subscene, inFrame] = [$("reason").value, $("subscene").value, $("in-frame").checked];
  state.shown = lives.filter((life) =>
    (!reason || life.reason === reason) &&
    (!subscene || (life.subscene ?? "none") === subscene) &&
    (!inFrame || life.born === state.frame || life.died === state.frame) &&
    (!words || life.id.startsWith(words) || life.name.toLowerCase().includes(words)));
  $("count").textContent = `${number(state.shown.length)} of ${number(lives.length)}`;
  $("extent").style.height = `${Math.min(Math.max(state.shown.length, 1) * ROW, MOST_PIXELS)}px`;
  $("list").scrollTop = 0;
  showRows();
}

/** How many pixels of rows one pixel of scrolling passes. */
function scrollScale() {
  const [view, full] = [$("list").clientHeight, state.shown.length * ROW];
  return full > MOST_PIXELS ? (full - view) / (MOST_PIXELS - view) : 1;
}

function showRows() {
  const list = $("list");
  const offset = list.scrollTop * scrollScale();
  const top = Math.floor(offset / ROW);
  list.removeAttribute("aria-activedescendant");
  const rows = state.shown.slice(top, top + Math.ceil(list.clientHeight / ROW) + 1).map((life, at) => {
    const who = element("div", "who", element("span", "name", life.name), element("span", "faint", idOf(life)));
    const kind = `${classOf(life.reason)} ${life.born === null ? "uncertain" : ""}`;
    const end = life.died ?? (life.lingered ? -1 : Infinity);
    const lane = element("div", "lane", bar(kind, share((life.born ?? -1) + 0.5), share(end + 0.5)));
    if (life.lingered) lane.append(bar("remains", share(end + 0.5), share((life.removed ?? Infinity) + 0.5)));
    const row = element("div", "row", who, lane);
    Object.assign(row, {
      id: `row-${life.index}`, role: "option", title: `${labelOf(life.id, life)}: ${life.reason}`,
      ariaSelected: life === state.chosen, ariaSetSize: state.shown.length, ariaPosInSet: top + at + 1,
      onclick: () => chooseLife(life),
    });
    if (life === state.chosen) list.setAttribute("aria-activedescendant", row.id);
    return row;
  });
  $("rows").style.top = `${list.scrollTop - (offset % ROW)}px`;
  $("rows").replaceChildren(...(rows.length ? rows : [element("p", "faint", "No entity matches.")]));
}

function chooseLife(life) {
  state.chosen = life;
  const [list, at, scale] = [$("list"), state.shown.indexOf(life), scrollScale()];
  if (at >= 0) list.scrollTop = clamp(list.scrollTop, ((at + 1) * ROW - list.clientHeight) / scale, (at * ROW) / scale);
  showRows();
  showDetail(life);
}

// The chosen entity

function showDetail(life) {
  const frameLink = (frame) => link(`frame ${number(frame)}`, () => chooseFrame(frame));
  const lines = [
    life.born === null ? ["Its birth is not in the trace."] : [life.entered ? "Entered, with no birth, in " : "Born in ", frameLink(life.born), "."],
    life.died !== null ? ["Died in ", frameLink(life.died), ` by ${life.reason}.`] : [life.lingered ? "Its death is not in the trace." : "Alive when the trace ends."],
    life.lingered && bodyOf(life, frameLink),
    life.remark && [life.remark],
    life.subscene && [`A member of the subscene ${labelOf(life.subscene)}.`],
  ];
  const paragraphs = lines.filter(Boolean).map((parts) => element("p", "", ...parts));
  $("detail").replaceChildren(element("h2", "", labelOf(life.id, life)), element("div", "", ...paragraphs));
  if (life.owner || life.origin) $("detail").append(element("h3", "", "Why it died"), chainOf(life));
}

/** How long its remains stayed. */
function bodyOf({ died, removed }, frameLink) {
  const span = (to) => (died === null ? "" : ` for ${number(to - died)} ${to - died === 1 ? "frame" : "frames"}`);
  if (removed === undefined) return [`Its body has stayed${span(last)} when the trace ends.`];
  return [`Its body stayed${span(removed)}, until `, frameLink(removed), "."];
}

/** From where the destruction began, through each owner, down to `life`. */
function chainOf(life) {
  const ids = new Set([life.id]);
  for (let id = life.owner; id && !ids.has(id); id = lifeAt(id, life.died)?.owner) ids.add(id);
  if (life.origin) ids.add(life.origin);
  const item = (id, words) => {
    const other = id === life.id ? life : lifeAt(id, life.died);
    const follow = () => {
      chooseLife(other);
      $("list").focus();
    };
    const who = other && other !== life ? link(labelOf(id, other), follow) : labelOf(id, other);
    return element("li", classOf(life.reason), element("span", "faint", words), who);
  };
  const [origin, ...rest] = [...ids].reverse();
  const hidden = Math.max(0, rest.length - MOST_OWNERS);
  return Object.assign(element("ol", "",
    item(origin, `${life.reason} began at `),
    ...(hidden ? [element("li", "faint", `through ${number(hidden)} more owners`)] : []),
    ...rest.slice(hidden).map((id) => item(id, "which took ")),
  ), { id: "chain" });
}

// Set-up and input

function describeTrace() {
  $("summary").textContent = `Frames ${number(first)} to ${number(last)} · ${number(total("births"))} births · ` +
    `${number(total("deaths"))} deaths · at most ${number(most("population"))} alive after a frame`;
  $("notice").textContent = [
    data.dropped && `The recorder dropped its ${number(data.dropped)} oldest events. An entity with no later event is not listed.`,
    data.narrowed && "The recorder was narrowed: the list has only the chosen entities, while the charts count all.",
  ].filter(Boolean).join(" ");
  $("notice").hidden = !$("notice").textContent;
  $("pause-key").hidden = !pauses.length;
  for (const reason of [...new Set(lives.map((life) => life.reason))].sort()) {
    $("reason").append(new Option(reason, reason));
    $("keys").append(element("span", `key ${classOf(reason)}`, reason));
  }
  if (lives.some((life) => life.lingered) && !$("keys").querySelector(".remains")) $("keys").append(element("span", "key remains", "remains"));
  for (const id of new Set(lives.map((life) => life.subscene))) {
    $("subscene").append(id ? new Option(labelOf(id), id) : new Option("none", "none"));
  }
  const help = "Choose an entity to see its life, and the owners that caused its death. In the list, " +
    "↑ and ↓ move, ← and → change the frame, and Enter goes to the entity's last event.";
  $("detail").append(element("p", "faint", help));
}

function onListKey(event) {
  const at = state.shown.indexOf(state.chosen);
  const page = Math.floor($("list").clientHeight / ROW);
  const row = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page, Home: 0, End: Infinity }[event.key];
  const frame = { ArrowLeft: state.frame - 1, ArrowRight: state.frame + 1, Enter: state.chosen?.removed ?? state.chosen?.died ?? state.chosen?.born }[event.key];
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (row !== undefined && state.shown.length) chooseLife(state.shown[clamp(row, 0, state.shown.length - 1)]);
  else if (frame !== undefined) chooseFrame(frame);
  else return;
  event.preventDefault();
}

function listen() {
  Object.assign($("frame"), { min: first, max: last, oninput: () => chooseFrame($("frame").valueAsNumber) });
  $("previous").onclick = () => chooseFrame(busy.findLast(({ frame }) => frame < state.frame)?.frame ?? state.frame);
  $("next").onclick = () => chooseFrame(busy.find(({ frame }) => frame > state.frame)?.frame ?? state.frame);
  for (const canvas of [$("population"), $("turnover")]) {
    canvas.onpointerdown = canvas.onpointermove = ({ buttons, offsetX }) => {
      if (buttons) chooseFrame(first + Math.floor((offsetX / canvas.clientWidth) * (last + 1 - first)));
    };
  }
  $("filters").oninput = filter;
  $("search").onkeydown = (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key) || !state.shown.length) return;
    event.preventDefault();
    chooseLife(state.shown[0]);
    $("list").focus();
  };
  Object.assign($("list"), { onscroll: showRows, onkeydown: onListKey });
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === $("search")) return;
    event.preventDefault();
    $("search").focus();
  };
  new ResizeObserver(() => {
    drawCharts();
    showRows();
  }).observe($("list"));
  matchMedia("(prefers-color-scheme: dark)").onchange = drawCharts;
}

describeTrace();
listen();
filter();
chooseFrame(busy[0]?.frame ?? first);
