// The charts, and choosing and zooming on them.

/** A pointer this many pixels from a spike means the spike. */
const SNAP = 4;
const FEWEST_FRAMES = 8;

/** Where `frame` begins on the axis: from 0 to 1 while it is in view. */
const share = (frame) => (frame - state.from) / (state.to + 1 - state.from);

function paint(canvas, draw) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const [style, colors] = [getComputedStyle(canvas), {}];
  const color = (name) => (colors[name] ??= style.getPropertyValue(`--${name}`));
  const box = (name, ...area) => {
    pen.fillStyle = color(name);
    pen.fillRect(...area);
  };
  const x = (frame) => clamp(share(frame), 0, 1) * width;
  if (canvas !== $("axis")) {
    for (const { from, to } of pauses) box("pause", x(from), 0, x(to) - x(from), height);
    box("line", 0, height - 1, width, 1);
  }
  draw({ pen, box, x, width, height });
}

/** Of the records that share a column of pixels, the highest, so that no spike is lost. */
function highestByColumn(records, x, size) {
  const columns = new Map();
  for (const record of records) {
    const column = Math.floor(x(record.frame));
    if (!columns.has(column) || size(record) > size(columns.get(column))) columns.set(column, record);
  }
  return [...columns.values()];
}

function drawPopulation({ pen, box, x, width, height }) {
  const records = [recordOf(state.from), ...busyIn(state.from + 1, state.to)];
  const peak = records.reduce((most, record) => Math.max(most, record.population), 0);
  const tops = new Array(Math.ceil(width)).fill(0);
  records.forEach(({ frame, population }, at) => {
    const left = Math.floor(x(frame));
    const right = Math.max(left + 1, Math.floor(x(records[at + 1]?.frame ?? Infinity)));
    for (let column = left; column < right; column++) tops[column] = Math.max(tops[column], population);
  });
  tops.forEach((population, column) => {
    const top = (1 - population / (peak || 1)) * (height - 2);
    pen.globalAlpha = 0.18;
    box("accent", column, top, 1, height - top);
    pen.globalAlpha = 1;
    box("accent", column, top, 1, 2);
  });
  $("population-scale").textContent = number(peak);
}

/** `partsOf` gives the colors and sizes that a frame's bar is stacked from. */
function drawBars(measure, format, partsOf) {
  return ({ box, x, width, height }) => {
    const records = busyIn(state.from, state.to);
    const size = (record) => record[measure];
    // Start-up and shutdown would flatten the rest, so they do not set the scale.
    const ordinary = records.filter(({ frame }) => frame > 1 && frame !== shutdownFrame);
    const highest = (some) => some.reduce((most, record) => Math.max(most, size(record)), 0);
    const peak = highest(ordinary) || highest(records);
    const gap = x(state.from + 1) > 5 ? 1 : 0;
    for (const record of highestByColumn(records, x, size)) {
      const left = Math.min(Math.floor(x(record.frame)), width - 2);
      const span = Math.max(2, Math.floor(x(record.frame + 1)) - left - gap);
      let top = height - 1;
      for (const [color, part] of partsOf(record).filter(([, part]) => part)) {
        const tall = Math.max(1, (part / peak) * (height - 1));
        box(color, left, (top -= tall), span, tall);
      }
      // A gap marks a bar that is cut off.
      if (size(record) > peak) box("panel", left, 4, span, 2);
    }
    $(`${measure}-scale`).textContent = format(peak);
  };
}

function drawAxis({ pen, box, x, width }) {
  const least = Math.max(1, ((state.to + 1 - state.from) * 70) / (width || 1));
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least);
  for (let frame = Math.ceil(state.from / step) * step; frame <= state.to; frame += step) {
    const left = x(frame + 0.5);
    box("faint", left, 0, 1, 14);
    if (left + 4 + pen.measureText(number(frame)).width < width) pen.fillText(number(frame), left + 4, 14);
  }
}

function drawCharts() {
  paint($("population"), drawPopulation);
  paint($("births"), drawBars("births", number, (record) => [["birth", record.births]]));
  paint($("deaths"), drawBars("deaths", number, (record) => reasons.map((reason) => [classOf(reason), record.reasons[reason]])));
  paint($("time"), drawBars("time", duration, (record) => [["shutdown", record.time]]));
  paint($("axis"), drawAxis);
}

const drawView = whenChanged(drawCharts);

renderers.push(() => {
  const { frame, from, to } = state;
  drawView(from, to);
  for (const lanes of [$("charts"), $("list")]) {
    lanes.style.setProperty("--cursor", percent(share(frame + 0.5)));
    lanes.classList.toggle("outside", frame < from || frame > to);
  }
  Object.assign($("charts"), { ariaValueMin: first, ariaValueMax: last, ariaValueNow: frame });
  $("zoom-in").disabled = to + 1 - from <= FEWEST_FRAMES;
  $("zoom-out").disabled = $("zoom-all").disabled = from === first && to === last;
});

/** Multiplies the number of frames in view by `factor`, around the chosen frame. */
function zoom(factor) {
  const count = clamp(Math.round((state.to + 1 - state.from) * factor), FEWEST_FRAMES, Infinity);
  const from = state.frame - Math.floor(Math.min(count, last + 1 - first) / 2);
  adjust({ from, to: from + count - 1 });
}

function frameAtPixel(clientX) {
  const { left, width } = $("charts").getBoundingClientRect();
  const frame = state.from + Math.floor(((clientX - left) / width) * (state.to + 1 - state.from));
  return clamp(frame, state.from, state.to);
}

/** Where frames are narrower than the pointer can aim, it is the highest one near by in that chart. */
function frameUnder({ clientX, clientY }) {
  const measure = document.elementFromPoint(clientX, clientY)?.id;
  const isDense = state.to - state.from > $("charts").clientWidth / SNAP;
  const near = isDense && Object.hasOwn(MEASURES, measure) ? busyIn(frameAtPixel(clientX - SNAP), frameAtPixel(clientX + SNAP)) : [];
  const highest = near.reduce((best, record) => (record[measure] > (best?.[measure] ?? 0) ? record : best), null);
  return highest?.frame ?? frameAtPixel(clientX);
}

function showHover(frame) {
  const { births, deaths, population, time } = recordOf(frame);
  const counts = `${number(births)} born, ${number(deaths)} died, ${number(population)} alive, ${duration(time)}`;
  const at = percent(share(frame + 0.5));
  Object.assign($("hover"), { hidden: false, textContent: `Frame ${number(frame)}${frame === partialFrame ? " (partial)" : ""}\n${counts}` });
  Object.assign($("hover").style, { left: at, translate: `-${at}` });
}

function listenToCharts() {
  const charts = $("charts");
  let pressedAt = null;
  const dragged = ({ clientX }) => pressedAt !== null && Math.abs(clientX - pressedAt) > SNAP &&
    [Math.min(pressedAt, clientX), Math.max(pressedAt, clientX)].map(frameAtPixel);
  const release = () => {
    pressedAt = null;
    $("band").hidden = $("hover").hidden = true;
  };
  charts.onpointerdown = (event) => {
    if (event.button) return;
    pressedAt = event.clientX;
    charts.setPointerCapture(event.pointerId);
  };
  charts.onpointermove = (event) => {
    const range = dragged(event);
    $("band").hidden = !range;
    if (range) Object.assign($("band").style, { left: percent(share(range[0])), right: percent(1 - share(range[1] + 1)) });
    showHover(frameUnder(event));
  };
  charts.onpointerup = (event) => {
    const range = dragged(event);
    if (range) go({ from: range[0], to: range[1], frame: clamp(state.frame, ...range) });
    else if (pressedAt !== null) adjust({ frame: frameUnder(event) });
    release();
  };
  charts.onpointerleave = charts.onpointercancel = release;
  onKeys(charts, () => {
    const page = Math.ceil((state.to + 1 - state.from) / 10);
    const by = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -page, PageUp: page, Home: -last, End: last };
    return Object.fromEntries(Object.entries(by).map(([key, step]) => [key, () => adjust({ frame: state.frame + step })]));
  });
  $("zoom-in").onclick = () => zoom(1 / 4);
  $("zoom-out").onclick = () => zoom(4);
  $("zoom-all").onclick = () => adjust({ from: first, to: last });
  new ResizeObserver(drawCharts).observe(charts);
  matchMedia("(prefers-color-scheme: dark)").onchange = drawCharts;
}

