// The list and its filters. Only the rows in view exist.

const ROW = 24;
/** Browsers cap an element's height, so longer lists scroll by proportion. */
const MOST_PIXELS = 8e6;
const MOST_NAMES = 8;

/** A bar from the middle of one frame to the middle of another, if any of it is in view. */
function span(className, from, to) {
  const [left, right] = [share((from ?? -1) + 0.5), share(to + 0.5)];
  return right > 0 && left < 1 && bar(`${className} ${from === null ? "uncertain" : ""}`, Math.max(left, 0), Math.min(right, 1));
}

const who = (row) => element("div", "who", element("span", "name", row.name), element("span", "faint", numberedId(row)));

/** The two cells of a row in each list. */
const CELLS = {
  entities(life) {
    const lived = life.reason !== "remains" && span(classOf(life.reason), life.born ?? life.reused, life.died ?? Infinity);
    return [who(life), element("div", "lane", life.lingered && span("remains", life.died, endOf(life)), lived)];
  },
  subscenes(subscene) {
    const drawn = subscene.spans.filter(({ kind }) => kind !== "unloaded");
    // A load of one frame would be hidden under the stay that follows it.
    drawn.sort((a, b) => (b.kind === "loaded") - (a.kind === "loaded"));
    const bars = drawn.map(({ kind, from, to }) => span(kind, from, kind === "failed" ? from : to));
    return [who(subscene), element("div", "lane", ...bars)];
  },
  warnings: ({ frame, subject, text }) => [
    element("div", "who faint", `frame ${number(frame)}`),
    element("div", "words", subject && element("span", "name", `${labelOf(subject)} `), text),
  ],
};

/** How many pixels of rows one pixel of scrolling passes. */
function scrollScale() {
  const [view, full] = [$("list").clientHeight, shownRows().length * ROW];
  return full > MOST_PIXELS ? (full - view) / (MOST_PIXELS - view) : 1;
}

const topRow = () => Math.floor(($("list").scrollTop * scrollScale()) / ROW);

const showRowsFrom = whenChanged((shown, top, count, chosen) => {
  $("list").removeAttribute("aria-activedescendant");
  $("rows").replaceChildren(...shown.slice(top, top + count).map((row, at) => {
    if (row === chosen) $("list").setAttribute("aria-activedescendant", `row-${row.index}`);
    return Object.assign(element("div", "row", ...CELLS[row.tab](row)), {
      id: `row-${row.index}`, role: "option", title: row.text ?? [labelOf(row), row.reason].filter(Boolean).join(": "),
      ariaSelected: row === chosen, ariaSetSize: shown.length, ariaPosInSet: top + at + 1,
      onclick: () => adjust({ row: row.index }), ondblclick: goToLastEvent,
    });
  }));
});

function showRows() {
  const { scrollTop, clientHeight } = $("list");
  $("rows").style.top = `${scrollTop - ((scrollTop * scrollScale()) % ROW)}px`;
  showRowsFrom(shownRows(), topRow(), Math.ceil(clientHeight / ROW) + 1, chosenRow(), state.from, state.to);
}

/** Where the search would find something, if it finds nothing here. */
function elsewhere() {
  const { search } = state;
  return Object.entries(search.trim() ? rowsOf : {}).flatMap(([tab, rows]) => {
    const count = rows.filter(searchFor(search)).length;
    return count ? [" ", link(`${number(count)} among all ${tab}`, () => go({ ...NO_FILTERS, search, tab, row: -1 }))] : [];
  });
}

/** The commonest names tell what a spike or a leak is made of. */
const showTotals = whenChanged((shown) => {
  const named = state.tab === "entities" && !state.name ? tally(shown, (life) => life.name) : [];
  const common = named.filter(([name, count]) => name && count > 1).slice(0, MOST_NAMES);
  $("names").replaceChildren(...common.map(([name, count]) =>
    link(element("span", "", element("span", "name", name), ` ${number(count)}`), () => go({ name }))));
  $("empty").replaceChildren(...(shown.length ? [] : ["Nothing matches.", ...elsewhere()]));
  $("extent").style.height = `${Math.min(shown.length * ROW, MOST_PIXELS)}px`;
});

const showKeys = whenChanged((tab) => {
  const ofLives = () => [...reasons, lives.some((life) => life.reason === "alive") && "alive", lives.some((life) => life.lingered) && "remains"];
  const keys = tab === "subscenes" ? SUBSCENE_STATES.filter((kind) => kind !== "unloaded") : ofLives();
  $("keys").replaceChildren(...keys.filter(Boolean).map((key) => element("span", `key ${classOf(key)}`, key)));
});

renderers.push((revealsRow) => {
  const [list, shown] = [$("list"), shownRows()];
  for (const key of ["search", "show", "when", "reason", "subscene"]) if ($(key).value !== state[key]) $(key).value = state[key];
  for (const key of ["show", "reason", "subscene"]) $(key).hidden = state.tab !== "entities" || $(key).length === 1;
  for (const tab of Object.keys(rowsOf)) $(`tab-${tab}`).ariaPressed = tab === state.tab;
  $("clear").hidden = Object.entries(NO_FILTERS).every(([key, none]) => state[key] === none);
  $("count").title = $("count").textContent = describeShown(shown.length) + (state.search.trim() && ", matching the search");
  showTotals(shown);
  showKeys(state.tab);

  const [at, scale] = [revealsRow ? shown.indexOf(chosenRow()) : -1, scrollScale()];
  if (topRow() !== state.top) list.scrollTop = Math.ceil((state.top * ROW) / scale);
  if (at >= 0) list.scrollTop = clamp(list.scrollTop, Math.ceil(((at + 1) * ROW - list.clientHeight) / scale), Math.floor((at * ROW) / scale));
  state.top = topRow();
  showRows();
  // In a narrow window the page scrolls too.
  if (at >= 0) $(`row-${state.row}`)?.scrollIntoView({ block: "nearest" });
});

function goToLastEvent() {
  const row = chosenRow();
  const frame = row?.frame ?? row?.died ?? row?.born ?? row?.removed ?? row?.steps?.at(-1)?.frame;
  if (Number.isInteger(frame)) go({ frame });
}

function chooseRowAt(place) {
  const shown = shownRows();
  if (shown.length) adjust({ row: shown[clamp(place, 0, shown.length - 1)].index });
}

function listenToList() {
  const list = $("list");
  for (const key of ["search", "show", "when", "subscene"]) $(key).oninput = () => adjust({ [key]: $(key).value });
  // A reason is that of a death, so with it "in this frame" means the frame of the death.
  $("reason").oninput = () => adjust({ reason: $("reason").value, show: state.show || ($("reason").value && "died") });
  for (const tab of Object.keys(rowsOf)) $(`tab-${tab}`).onclick = () => tab !== state.tab && go({ ...NO_FILTERS, tab, row: -1 });
  $("clear").onclick = () => go({ ...NO_FILTERS, row: state.row });

  const toFirstMatch = () => {
    chooseRowAt(0);
    if (shownRows().length) list.focus();
  };
  onKeys($("search"), () => ({ Enter: toFirstMatch, ArrowDown: toFirstMatch }));
  onKeys(list, () => {
    const [at, page] = [shownRows().indexOf(chosenRow()), Math.floor(list.clientHeight / ROW)];
    const by = (rows) => () => chooseRowAt(at < 0 ? state.top : at + rows);
    return {
      ArrowDown: by(1), ArrowUp: by(-1), PageDown: by(page), PageUp: by(-page),
      Home: () => chooseRowAt(0), End: () => chooseRowAt(Infinity), Enter: goToLastEvent,
      ArrowLeft: () => adjust({ frame: state.frame - 1 }), ArrowRight: () => adjust({ frame: state.frame + 1 }),
    };
  });
  list.onscroll = () => {
    if (state.top !== topRow()) writeAddressSoon();
    state.top = topRow();
    showRows();
  };
  new ResizeObserver(() => {
    // The charts end where the bars do, however wide the browser draws a scrollbar.
    $("overview").style.setProperty("--gutter", `${list.offsetWidth - list.clientWidth}px`);
    showRows();
  }).observe(list);
}

