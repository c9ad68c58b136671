// The recording: lives, subscenes, warnings and frames. Every count on the page is a count of the
// lives in the list, so that the two agree.

const data = JSON.parse($("data").textContent);
const names = new Map(data.names);

// Lives, subscenes and warnings are the rows of the three lists. Each has a `tab` and an `index`.

const lives = data.lives.map(([id, name, subscene, born, end, rare], index) => ({
  tab: "entities", index, id, subscene, born, name: data.texts[name] ?? "",
  died: end?.[0] ?? null, reason: end ? data.texts[end[1]] : rare?.lingered ? "remains" : "alive",
  entered: rare?.entered, again: rare?.again, reused: rare?.reused ?? null, uncleaned: data.texts[rare?.uncleaned],
  lingered: rare?.lingered, removed: rare?.removed ?? null,
  owner: null, origin: null, took: null, nth: 0, earlier: null, later: null,
}));

// A pooled entity has many lives under one id.
const firstLives = new Map();
for (const life of lives.toReversed()) {
  life.later = firstLives.get(life.id) ?? null;
  if (life.later) life.later.earlier = life;
  firstLives.set(life.id, life);
}
for (const life of lives) if (life.earlier || life.later) life.nth = (life.earlier?.nth ?? 0) + 1;

const subscenes = new Map();
function subsceneOf(id) {
  if (!subscenes.has(id)) {
    const name = names.get(id) ?? firstLives.get(id)?.name ?? "";
    subscenes.set(id, { tab: "subscenes", index: subscenes.size, id, name, steps: [], spans: [], members: 0, took: null });
  }
  return subscenes.get(id);
}

const idOf = (ref) => lives[ref]?.id ?? ref;
const unlisted = new Map();
/** The life that the data refers to, or a stand-in for an entity that has no event of its own. */
function lifeOf(ref) {
  const life = typeof ref === "number" ? lives[ref] : firstLives.get(ref);
  if (!life && !unlisted.has(ref)) unlisted.set(ref, { id: ref, name: names.get(ref) ?? "", took: null });
  return life ?? unlisted.get(ref);
}

const numberedId = (row) => (row.nth ? `${row.id}, life ${row.nth}` : row.id);
const labelOf = (row) => (row.name ? `${row.name} (${numberedId(row)})` : numberedId(row));

// Only frames that have events are kept, so a long idle run costs nothing.
const frames = new Map();
const emptyFrame = (frame) => ({
  frame, births: 0, deaths: 0, entries: 0, reuses: 0, uncleaned: 0, time: 0, reasons: {}, steps: [],
});
function frameAt(frame) {
  if (!frames.has(frame)) frames.set(frame, emptyFrame(frame));
  return frames.get(frame);
}

const SUBSCENE_STATES = ["loading", "loaded", "unloading", "unloaded", "failed"];
const SUBSCENE_KINDS = [...SUBSCENE_STATES, "subscene", "dropped"];
const WARNING_KINDS = ["warning", "failed", "dropped"];
const warnings = [];
const pauses = [];

function addSubsceneStep(subscene, step) {
  const { frame, kind } = step;
  subscene.steps.push(step);
  if (!SUBSCENE_STATES.includes(kind)) return;
  const { spans } = subscene;
  // The trace can begin in the middle of a load or a stay.
  const before = { loaded: "loading", unloading: "loaded" }[kind];
  if (!spans.length && before && data.dropped) spans.push({ kind: before, from: null });
  if (spans.length) spans.at(-1).to = frame;
  spans.push({ kind, from: frame, to: Infinity });
}

for (const [frame, kindText, start, length, text, about] of data.steps) {
  const kind = data.texts[kindText];
  const isOfSubscene = SUBSCENE_KINDS.includes(kind);
  const subject = about === null ? null : isOfSubscene ? subsceneOf(idOf(about)) : lifeOf(about);
  const step = { frame, kind, start, length, subject, text: data.texts[text] };
  frameAt(frame).steps.push(step);
  if (isOfSubscene) addSubsceneStep(subject, step);
  if (WARNING_KINDS.includes(kind)) {
    warnings.push({ tab: "warnings", index: warnings.length, ...step });
    if (subject) (subject.warnings ??= []).push(step);
  }
  const isPaused = pauses.at(-1)?.to === Infinity;
  if (kind === "pause" && !isPaused) pauses.push({ from: frame, to: Infinity });
  if (kind === "resume" && isPaused) pauses.at(-1).to = frame;
  if (kind === "resume" && !pauses.length && data.dropped) pauses.push({ from: 0, to: frame });
}

for (const life of lives) {
  if (life.subscene) subsceneOf(life.subscene).members++;
  if (life.born !== null) frameAt(life.born)[life.entered ? "entries" : "births"]++;
  if (life.reused !== null) frameAt(life.reused).reuses++;
  if (life.removed !== null) frameAt(life.removed);
  if (life.died === null) continue;
  const record = frameAt(life.died);
  record.deaths++;
  record.reasons[life.reason] = (record.reasons[life.reason] ?? 0) + 1;
  if (life.uncleaned) record.uncleaned++;
  const [, , owner, origin] = data.lives[life.index][4];
  if (origin !== null) {
    const unloads = life.reason === "scene unload" && subscenes.get(idOf(origin));
    life.origin = unloads || lifeOf(origin);
  }
  life.owner = owner === null ? null : lifeOf(owner);
  const taker = life.owner ?? life.origin;
  if (taker) (taker.took ??= []).push(life);
}

/** The time that `steps` cover. A playback can lie inside a pass, and counts once. */
function timeOf(steps) {
  let [time, end] = [0, 0];
  for (const { start, length } of steps.toSorted((a, b) => a.start - b.start)) {
    time += Math.max(0, start + length - Math.max(start, end));
    end = Math.max(end, start + length);
  }
  return time;
}

for (const [frame, population] of data.frames) frameAt(frame).population = population;
const busy = [...frames.values()].sort((a, b) => a.frame - b.frame);
busy.forEach((record, at) => {
  record.population ??= busy[at - 1]?.population ?? 0;
  record.time = timeOf(record.steps);
});

const last = data.last_frame;
const first = Math.min(busy[0]?.frame ?? last, data.dropped ? last : 1);
/** Events are dropped one by one, so the oldest frame that is left may have lost some. */
const partialFrame = data.dropped ? first : null;
const shutdownFrame = busy.findLast((record) => record.reasons.shutdown)?.frame ?? null;
const reasons = [...new Set(busy.flatMap((record) => Object.keys(record.reasons)))].sort();
const rowsOf = { entities: lives, subscenes: [...subscenes.values()], warnings };

/** The place in `busy` of the first record that is not before `frame`. */
function busyFrom(frame) {
  let [low, high] = [0, busy.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (busy[middle].frame < frame) low = middle + 1;
    else high = middle;
  }
  return low;
}

const busyIn = (from, to) => busy.slice(busyFrom(from), busyFrom(to + 1));

function recordOf(frame) {
  return frames.get(frame) ?? { ...emptyFrame(frame), population: busy[busyFrom(frame) - 1]?.population ?? 0 };
}

/** What a spike is measured in. Shutdown would always win, so it does not count. */
const MEASURES = {
  deaths: (record) => record.deaths - (record.reasons.shutdown ?? 0),
  births: (record) => record.births,
  time: (record) => (record.frame === shutdownFrame ? 0 : record.time),
};

/** The `count` highest frames of `records`, highest first. Of equals, the earlier comes first. */
function peaksOf(records, measure, count) {
  const [size, peaks] = [MEASURES[measure], []];
  for (const record of records) {
    if (size(record) <= (peaks.length === count ? size(peaks.at(-1)) : 0)) continue;
    peaks.splice(peaks.findLastIndex((peak) => size(peak) >= size(record)) + 1, 0, record);
    peaks.length = Math.min(peaks.length, count);
  }
  return peaks;
}

/** `row`, and all that died with it, owners first. */
function familyOf(row) {
  const family = new Set([row]);
  for (const owner of family) for (const member of owner.took ?? []) family.add(member);
  return family;
}

