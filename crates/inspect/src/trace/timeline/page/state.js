// All that the user has chosen. It is kept in the address, and every control is set from it, so
// Back, a reload and a copied link all show the same thing.

const NO_FILTERS = { search: "", show: "", when: "", reason: "", subscene: "", name: "", family: -1 };
const DEFAULTS = {
  ...NO_FILTERS,
  /** The chosen frame, and the frames in view. */
  frame: busy[0]?.frame ?? first, from: first, to: last,
  /** The list, its chosen row, and the place of the row at its top. */
  tab: "entities", row: -1, top: 0,
  /** The measure whose highest frames are on offer. */
  peak: "",
};
const state = { ...DEFAULTS };
const chosenRow = () => rowsOf[state.tab][state.row];

/** Browsers refuse a page that rewrites its address many times a second. */
const ADDRESS_DELAY = 350;
let addressTimer = null;

/** What is called after each change, with whether the list should scroll to its chosen row. */
const renderers = [];

function address() {
  const changed = Object.entries(state).filter(([key, value]) => value !== DEFAULTS[key]);
  return `#${new URLSearchParams(changed)}`;
}

function writeAddress() {
  clearTimeout(addressTimer);
  addressTimer = null;
  history.replaceState(history.state, "", address());
}

function writeAddressSoon() {
  addressTimer ??= setTimeout(writeAddress, ADDRESS_DELAY);
}

/** An address can be edited by hand, or be that of an older recording. */
function readAddress() {
  clearTimeout(addressTimer);
  addressTimer = null;
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [key, usual] of Object.entries(DEFAULTS)) {
    const text = given.get(key);
    state[key] = typeof usual === "string" ? text ?? usual : /^-?\d+$/.test(text) ? Number(text) : usual;
  }
  for (const key of ["show", "when", "reason", "subscene"]) {
    if (![...$(key).options].some((option) => option.value === state[key])) state[key] = "";
  }
  if (!Object.hasOwn(rowsOf, state.tab)) state.tab = DEFAULTS.tab;
  if (!Object.hasOwn(MEASURES, state.peak)) state.peak = "";
  if (!lives[state.family]) state.family = -1;
  apply({});
}

function apply(changes) {
  const startsOver = [...Object.keys(NO_FILTERS), "tab"].some((key) => key in changes && changes[key] !== state[key]);
  Object.assign(state, startsOver && { top: 0 }, changes);
  state.frame = clamp(state.frame, first, last);
  // The view follows a newly chosen frame, and keeps its width.
  const span = clamp(state.to - state.from, 0, last - first);
  if ("frame" in changes && state.frame !== clamp(state.frame, state.from, state.to)) state.from = state.frame - (span >> 1);
  state.from = clamp(state.from, first, last - span);
  state.to = state.from + span;
  const focused = document.activeElement;
  for (const render of renderers) render("row" in changes);
  if (!focused.isConnected || focused.disabled || focused.hidden) $("list").focus();
}

/** A small step, which Back passes over. */
function adjust(changes) {
  apply(changes);
  writeAddressSoon();
}

/** A step that Back undoes. */
function go(changes) {
  writeAddress();
  history.pushState({ canGoBack: true }, "");
  apply(changes);
  writeAddress();
}

function goBack() {
  if (history.state?.canGoBack) history.back();
}

/** Asks a new question of the entities. */
function ask(filters) {
  go({ ...NO_FILTERS, tab: "entities", row: -1, ...filters });
}

const frameLink = (frame, text = `frame ${number(frame)}`) => link(text, () => go({ frame }));

