// Which rows a list shows.

const isUnended = (life) => life.reason === "alive" || life.reason === "shutdown";

/** The choices of which lives to show. `at` is the frame of that event, or null if a life had none. */
const SHOWS = {
  "": { option: "all lives" },
  born: { option: "born", at: (life) => (life.entered ? null : life.born) },
  died: { option: "died", at: (life) => life.died },
  unended: { option: "never ended", has: isUnended },
  reused: { option: "reused", at: (life) => life.reused },
  entered: { option: "entered with no birth", at: (life) => (life.entered ? life.born : null) },
  uncleaned: { option: "died with no clean-up", at: (life) => (life.uncleaned ? life.died : null) },
  lingered: { option: "left a body", has: (life) => life.lingered },
  unreleased: {
    option: "left a body for good",
    has: (life) => life.lingered && (life.removed === null || life.removed === shutdownFrame),
  },
};

/** The last frame in which a life, or its body, was in the world. */
const endOf = (life) => (life.lingered ? life.removed : life.died) ?? Infinity;

/** A test for rows. It knows the page's labels, `ship (49v0)`, and those of a log, `49v0 "ship"`. */
function searchFor(text) {
  const words = text.trim().toLowerCase();
  if (!words) return () => true;
  const { name, id, nth } = (
    words.match(/^(?<id>\d+v\d+)\s+"(?<name>.*)"$/) ??
    words.match(/^(?:(?<name>.*?)[\s(]+)?(?<id>\d+v\d+)(?:, life (?<nth>\d+))?\)?$/)
  )?.groups ?? {};
  const namedBy = (row, part) => row.name.toLowerCase().includes(part);
  const spellings = [name ?? "", name?.replace(/\\(.)/g, "$1") ?? ""];
  const hasId = id
    ? (row) => row.id === id && (!nth || row.nth === Number(nth)) && spellings.some((part) => namedBy(row, part))
    : words.includes("(") ? (row) => labelOf(row).toLowerCase().includes(words) : (row) => row.id.startsWith(words);
  const matches = (row) => namedBy(row, words) || hasId(row);
  return (row) => (row.tab === "warnings" ? row.text.toLowerCase().includes(words) || (row.subject && matches(row.subject)) : matches(row));
}

function filterLives(from, to, show, reason, subscene, name, family) {
  const { at, has } = SHOWS[show];
  const isShown = at
    ? (life) => at(life) !== null && at(life) >= from && at(life) <= to
    : (life) => (!has || has(life)) && (life.born ?? life.reused ?? 0) <= to && endOf(life) >= from;
  return (family < 0 ? lives : [...familyOf(lives[family])]).filter((life) =>
    isShown(life) &&
    (!reason || life.reason === reason) &&
    (!subscene || (life.subscene ?? "none") === subscene) &&
    (!name || life.name === name));
}

/** The state of a subscene after `frame`. */
const stateAt = (subscene, frame) => subscene.spans.findLast((span) => (span.from ?? 0) <= frame)?.kind;

function wasActive(subscene, from, to) {
  const isThere = (span) => span.kind !== "unloaded" && (span.from ?? 0) <= to && span.to >= from;
  return !subscene.spans.length || subscene.spans.some(isThere) || subscene.steps.some(({ frame }) => frame >= from && frame <= to);
}

const filterRows = whenChanged((tab, search, from, to, ...filters) => {
  const rows = {
    entities: () => filterLives(from, to, ...filters),
    subscenes: () => rowsOf.subscenes.filter((subscene) => wasActive(subscene, from, to)),
    warnings: () => warnings.filter(({ frame }) => frame >= from && frame <= to),
  };
  return rows[tab]().filter(searchFor(search));
});

function shownRows() {
  const { tab, search, when, show, reason, subscene, name, family } = state;
  const range = { "": [0, last], view: [state.from, state.to], frame: [state.frame, state.frame] }[when];
  return filterRows(tab, search, ...range, show, reason, subscene, name, family);
}

/** The list's question in words, after the count of its answers. */
function describeShown(count) {
  const { tab, show, reason, when, subscene, name, family, from, to } = state;
  const time = { view: `in frames ${number(from)} to ${number(to)}`, frame: `in frame ${number(state.frame)}` }[when];
  if (tab !== "entities") return [plural(count, tab.slice(0, -1)), time].filter(Boolean).join(" ");
  const isDeath = show === "died" || show === "uncleaned";
  return [
    show ? `${number(count)} ${SHOWS[show].option}` : plural(count, "life", "lives"),
    reason && isDeath && `by ${reason}`,
    time,
    reason && !isDeath && `that died by ${reason}`,
    name && `named ${name}`,
    subscene && (subscene === "none" ? "in no subscene" : `in ${labelOf(subscenes.get(subscene))}`),
    family >= 0 && `among ${labelOf(lives[family])} and what it took along`,
  ].filter(Boolean).join(" ");
}

/** Chooses `row`. If the filters hide it, the list turns to its family, or to all of its kind. */
function follow(row) {
  const isListed = row.tab === state.tab && shownRows().includes(row);
  const filters = !isListed && { ...NO_FILTERS, family: row.tab === "entities" && row.took ? row.index : -1 };
  go({ ...filters, tab: row.tab, row: row.index });
  $("list").focus();
}

/** The label of a life or a subscene, which leads to its row if it has one. */
function rowLink(row, text = labelOf(row)) {
  const label = element("span", "name", text);
  return row.tab ? link(label, () => follow(row)) : label;
}

