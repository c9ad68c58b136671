// The chosen frame, and the spikes that lead to one.

const MOST_STEPS = 200;
const PEAKS = 5;

const peaksInView = whenChanged((from, to) => {
  const records = busyIn(from, to);
  return Object.fromEntries(Object.keys(MEASURES).map((measure) => [measure, peaksOf(records, measure, PEAKS)]));
});

const sizeOf = (record, measure) => (measure === "time" ? duration : number)(MEASURES[measure](record));

/** Goes to the highest frame in view, or from one of the highest to the next. */
function goToPeak(peak) {
  const peaks = peaksInView(state.from, state.to)[peak];
  const at = state.peak === peak ? peaks.findIndex(({ frame }) => frame === state.frame) : -1;
  const { frame } = peaks[(at + 1) % peaks.length];
  ask({ peak, frame, when: "frame", show: { deaths: "died", births: "born", time: "" }[peak] });
}

const showPeaks = whenChanged((peaks, peak) => {
  for (const [measure, [highest]] of Object.entries(peaks)) {
    const button = Object.assign($(`most-${measure}`), { disabled: !highest, onclick: () => goToPeak(measure) });
    button.lastChild.textContent = highest ? sizeOf(highest, measure) : "";
  }
  const links = (peaks[peak] ?? []).map((record) => {
    const made = frameLink(record.frame, `${number(record.frame)} (${sizeOf(record, peak)})`);
    return Object.assign(made, { value: record.frame });
  });
  const words = peak === "time" ? "Slowest frames: " : `Frames with the most ${peak}: `;
  $("peaks").replaceChildren(...(links.length ? [words, ...joined(links, ", ")] : []));
});

function summaryOf(record) {
  const { frame, births, deaths, entries, reuses, uncleaned, population } = record;
  const count = (value, words, filters) => {
    const text = `${number(value)} ${words}`;
    return value ? link(text, () => ask({ when: "frame", ...filters })) : text;
  };
  const split = reasons.filter((reason) => record.reasons[reason]).map((reason) =>
    element("span", `key ${classOf(reason)}`, count(record.reasons[reason], `by ${reason}`, { show: "died", reason })));
  const others = [[reuses, "reused"], [entries, "entered"], [uncleaned, "uncleaned"]].filter(([value]) => value);
  const counts = [count(births, "born", { show: "born" }), count(deaths, "died", { show: "died" }), `${number(population)} alive`];
  return [
    frame === partialFrame && element("p", "partial", "Partial: this frame's first events may be among the dropped, so its counts may be too low."),
    element("p", "", ...joined(counts, ", ")),
    element("p", "", ...split),
    element("p", "", ...joined(others.map(([value, show]) => count(value, SHOWS[show].option, { show })), ", ")),
  ].filter((part) => part && part.hasChildNodes());
}

const wordsOf = ({ subject, text }) => (subject ? [rowLink(subject), ` ${text}`] : [text]);

function stepsOf({ steps }) {
  const begin = steps.reduce((time, step) => Math.min(time, step.start), Infinity);
  const whole = steps.reduce((time, step) => Math.max(time, step.start + step.length - begin), 1e-3);
  const items = steps.slice(0, MOST_STEPS).map((step) => {
    const { kind, start, length } = step;
    if (!length) return element("li", "", element("span", `key ${kind}`, ...wordsOf(step)));
    const lane = element("div", "lane", bar(kind, (start - begin) / whole, (start + length - begin) / whole));
    return element("li", "", element("span", "", step.text), element("span", "faint", duration(length)), lane);
  });
  if (steps.length > MOST_STEPS) items.push(element("li", "faint", `and ${number(steps.length - MOST_STEPS)} more`));
  if (!steps.length) items.push(element("li", "faint", "No pass or playback was recorded in this frame."));
  return items;
}

const showFrame = whenChanged((frame) => {
  $("frame-summary").replaceChildren(...summaryOf(recordOf(frame)));
  $("steps").replaceChildren(...stepsOf(recordOf(frame)));
});

renderers.push(() => {
  showPeaks(peaksInView(state.from, state.to), state.peak);
  for (const peak of $("peaks").children) peak.ariaCurrent = Number(peak.value) === state.frame;
  showFrame(state.frame);
  $("frame").value = state.frame;
});

function listenToFrame() {
  const onchange = () => adjust({ frame: $("frame").value ? Math.round($("frame").valueAsNumber) : state.frame });
  Object.assign($("frame"), { min: first, max: last, onchange });
  $("previous").onclick = () => adjust({ frame: busy[busyFrom(state.frame) - 1]?.frame ?? state.frame });
  $("next").onclick = () => adjust({ frame: busy[busyFrom(state.frame + 1)]?.frame ?? state.frame });
}

