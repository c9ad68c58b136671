// What does not change, the keys that work everywhere, and the start.

function describeRecording() {
  const total = (key) => busy.reduce((sum, record) => sum + record[key], 0);
  $("summary").textContent = `Frames ${number(first)} to ${number(last)} · ${plural(total("births"), "birth")} · ${plural(total("deaths"), "death")}`;
  const unlistedAlive = recordOf(last).population - lives.filter((life) => life.reason === "alive").length;
  const gaps = [
    data.dropped && `The ${plural(data.dropped, "oldest event was", "oldest events were")} dropped, up to frame ${number(first)}.`,
    data.narrowed && "The recorder followed only some entities. The population and the passes count all.",
  ].filter(Boolean);
  $("notice").classList.toggle("partial", gaps.length > 0);
  $("notice").textContent = [
    gaps.length ? "Partial recording." : "Whole recording: no event was dropped.",
    ...gaps,
    unlistedAlive > 0 && `${plural(unlistedAlive, "entity that is alive at the end has", "entities that are alive at the end have")} no event, and no row.`,
  ].filter(Boolean).join(" ");
  $("pause-key").hidden = !pauses.length;
}

function offerChoices() {
  for (const [show, { option }] of Object.entries(SHOWS)) $("show").append(new Option(option, show));
  for (const reason of reasons) $("reason").append(new Option(reason, reason));
  const inhabited = rowsOf.subscenes.filter((subscene) => subscene.members);
  if (inhabited.length) $("subscene").append(new Option("no subscene", "none"));
  for (const subscene of inhabited) $("subscene").append(new Option(labelOf(subscene), subscene.id));
  for (const [tab, rows] of Object.entries(rowsOf)) $(`tab-${tab}`).lastChild.textContent = number(rows.length);
  for (const [show, has] of [["unended", isUnended], ["reused", (life) => life.reused !== null]]) {
    $(show).lastChild.textContent = number(lives.filter(has).length);
    $(show).onclick = () => ask({ show, peak: "" });
  }
}

/** Each of these keys presses the button with that id. */
const BUTTON_KEYS = {
  d: "most-deaths", b: "most-births", s: "most-time", n: "unended", r: "reused",
  "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "zoom-all", "[": "previous", "]": "next", Backspace: "back",
  1: "tab-entities", 2: "tab-subscenes", 3: "tab-warnings",
};

function listenToPage() {
  const actions = { "/": () => $("search").select(), o: goToOwner };
  for (const [key, id] of Object.entries(BUTTON_KEYS)) {
    actions[key] = () => {
      $(id).click();
      if ($(id).closest("#questions, #tabs")) $("list").focus();
    };
  }
  for (const key of "dbsnro") actions[key.toUpperCase()] = actions[key];
  const Escape = () => {
    if (!$("clear").hidden) $("clear").click();
    $("list").focus();
  };
  // In a field, a key is what the user types.
  onKeys(document, ({ target }) => (target.matches("input, select") ? { Escape } : { ...actions, Escape }));
  $("back").onclick = goBack;
  addEventListener("popstate", readAddress);
  addEventListener("pagehide", writeAddress);
  // A browser may have put older values back into the controls by now.
  addEventListener("pageshow", () => apply({}));
}

describeRecording();
offerChoices();
listenToCharts();
listenToFrame();
listenToList();
listenToPage();
readAddress();
