// The chosen life, subscene or warning.

const MOST_OWNERS = 40;
const MOST_MEMBERS = 12;
const MOST_HISTORY = 200;

const paragraphs = (...lines) => lines.filter(Boolean).map((parts) => element("p", "", ...parts));
const listOf = (id, items) => Object.assign(element("ol", "", ...items), { id });

function birthOf(life) {
  if (life.born !== null) return [life.entered ? "Entered, with no birth, in " : "Born in ", frameLink(life.born), "."];
  return ["Its birth is not in the trace."];
}

function deathOf({ died, reason, lingered }) {
  if (died === null) return [lingered ? "Its death is not in the trace." : "Alive when the trace ends."];
  return ["Died in ", frameLink(died), ` by ${reason}.`];
}

/** How long its remains stayed. */
function bodyOf({ died, removed }) {
  const until = (end) => (died === null ? "" : ` for ${plural(end - died, "frame")}`);
  if (removed === null) return [`Its body has stayed${until(last)} when the trace ends.`];
  return [`Its body stayed${until(removed)}, until `, frameLink(removed), "."];
}

/** From where the destruction began, through each owner, down to `life`. */
function chainOf(life) {
  const chain = new Set([life]);
  for (let owner = life.owner; owner && !chain.has(owner); owner = owner.owner) chain.add(owner);
  if (life.origin) chain.add(life.origin);
  const item = (row, words) =>
    element("li", classOf(life.reason), element("span", "faint", words), row === life ? element("span", "name", labelOf(row)) : rowLink(row));
  const [origin, ...rest] = [...chain].reverse();
  const hidden = Math.max(0, rest.length - MOST_OWNERS);
  return [element("h3", "", "Why it died"), listOf("chain", [
    item(origin, `${life.reason} began at `),
    hidden && element("li", "faint", `through ${number(hidden)} more owners`),
    ...rest.slice(hidden).map((row) => item(row, "which took ")),
  ])];
}

function tookOf(life) {
  const members = [...familyOf(life)].slice(1);
  const items = members.slice(0, MOST_MEMBERS).map((member) => {
    const through = member.owner && member.owner !== life && element("span", "faint name", ` through ${labelOf(member.owner)}`);
    return element("li", classOf(member.reason), rowLink(member), through);
  });
  const all = link(`List all ${number(members.length)}`, () => ask({ family: life.index, row: life.index }));
  return [
    element("h3", "", `It took ${number(members.length)} along`),
    listOf("took", [...items, members.length > MOST_MEMBERS && element("li", "", all)]),
  ];
}

function historyOf(title, steps) {
  const items = steps.slice(-MOST_HISTORY).map(({ frame, kind, text }) => element("li", kind, frameLink(frame), `: ${text}`));
  const earlier = steps.length > MOST_HISTORY && element("li", "faint", `${number(steps.length - MOST_HISTORY)} earlier events`);
  return [element("h3", "", title), listOf("history", [earlier, ...items])];
}

const DETAILS = {
  entities: (life) => [
    ...paragraphs(
      birthOf(life),
      life.again && [`Initialized ${plural(life.again.length, "more time")}, last in `, frameLink(life.again.at(-1)), "."],
      deathOf(life),
      life.uncleaned && [life.uncleaned],
      life.lingered && bodyOf(life),
      life.reused !== null && ["A pool gave it the entity of ", life.earlier ? rowLink(life.earlier) : "a life that is not in the trace", "."],
      life.later && ["A pool reused its entity for ", rowLink(life.later), "."],
      life.subscene && ["A member of the subscene ", rowLink(subscenes.get(life.subscene)), "."],
      subscenes.has(life.id) && ["It is ", rowLink(subscenes.get(life.id), "a subscene"), "."],
    ),
    ...(life.owner || life.origin ? chainOf(life) : []),
    ...(life.took ? tookOf(life) : []),
    ...(life.warnings ? historyOf("Warnings", life.warnings) : []),
  ],
  subscenes(subscene) {
    const { id, members, steps } = subscene;
    const ending = stateAt(subscene, last);
    const count = (value, words, filters) => link(plural(value, ...words), () => ask({ subscene: id, ...filters }));
    const unloaded = lives.filter((life) => life.subscene === id && life.reason === "scene unload").length;
    return [
      ...paragraphs(
        [ending ? `${ending === "failed" ? "It has" : "It is"} ${ending} when the trace ends.` : "Its loads are not in the trace."],
        members && ["The trace has ", count(members, ["life", "lives"]), " of its members."],
        unloaded && ["Unloads ended ", count(unloaded, ["life", "lives"], { show: "died", reason: "scene unload" }), "."],
      ),
      ...(steps.length ? historyOf("Loads and unloads", steps) : []),
    ];
  },
  warnings: (warning) => paragraphs(["In ", frameLink(warning.frame), ":"], wordsOf(warning)),
};

const HELP = [
  ["Choose a row to see why it died, and what it took along."],
  ["Click a chart to choose a frame, and drag to zoom."],
  ["Keys: D, B, S, N and R ask the questions at the top. / searches. In the list, ↑ ↓ choose a row, ← → a frame, and O its owner. + − 0 zoom. Backspace goes back."],
];

const showDetail = whenChanged((row) => {
  $("title").title = $("title").textContent = !row ? "Nothing chosen" : row.tab === "warnings" ? "Warning" : labelOf(row);
  $("detail").replaceChildren(...(row ? DETAILS[row.tab](row) : [element("div", "faint", ...paragraphs(...HELP))]));
  $("detail").scrollTop = 0;
});

renderers.push(() => {
  showDetail(chosenRow());
  $("back").disabled = !history.state?.canGoBack;
});

function goToOwner() {
  const row = chosenRow();
  const owner = row?.owner ?? row?.origin ?? row?.subject ?? subscenes.get(row?.subscene);
  if (owner?.tab) follow(owner);
}

