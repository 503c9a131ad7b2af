// The page of a sweep.

/**
 * @typedef {{name: string, stride: number, numbers: number[] | null, dimension: string, size: boolean}} SweptAxis
 * @typedef {{params: Record<string, string>, ignored: string[], error?: string}} GridPoint
 * @typedef {GridPoint & ServiceLevel & {time_s: number, time_interval_s?: Interval, speedup: Figure, efficiency: Figure,
 *   energy_j: number, energy_interval_j?: Interval, metric_intervals?: Record<string, Interval>, gpus_used: number}} SweptRow
 * @typedef {{series: number, job_time_s: number, job_time_interval_s?: Interval, workers: number, critical_path_s: Split,
 *   metrics: Record<string, {text: string, interval: string, value: Figure, dimension: string}>}} SweptExtra
 * @typedef {SweptRow & {index: number, more: SweptExtra}} Row a point that ran
 * @typedef {{title: string, dimension?: string, scales?: boolean, others: SweptAxis[], at: (row: Row) => number}} Course
 */

const MOST_STACKS = 40;

/** @type {(row: GridPoint, axes: SweptAxis[]) => string} */
const labelOf = (row, axes) =>
  axes.filter(({ name }) => !row.ignored.includes(name)).map(({ name }) => `${name}=${row.params[name]}`).join(" ");
/** @type {(axes: SweptAxis[]) => Column<GridPoint>[]} */
const axisColumns = (axes) => axes.map(({ name }) => textColumn(name, (row) => (row.ignored.includes(name) ? "–" : row.params[name])));

/**
 * Where a scenario simulates one step of a job, the curves are of the whole job.
 * @type {(row: Row) => number}
 */
const jobTime = (row) => row.more.job_time_s;
/** @type {(row: Row) => boolean} */
const isStep = (row) => jobTime(row) !== row.time_s;

/**
 * A scenario that runs for a stated duration takes about as long at every point, and its metrics are the answer.
 * @type {(rows: Row[]) => boolean}
 */
const hasFixedTime = (rows) => most(rows.map(jobTime)) < 1.2 * least(rows.map(jobTime)) && varyingMetrics(rows).includes("latency");

/** @type {(row: Row, axes: SweptAxis[]) => string} */
const pointTip = (row, axes) => lines(labelOf(row, axes), `time ${time(row.time_s)}`,
  within(span(row.time_interval_s)),
  isStep(row) && `for the job ${time(jobTime(row))}${bracketed(span(row.more.job_time_interval_s))}`,
  row.efficiency !== null && `speed-up ${row.speedup?.toFixed(2)}, efficiency ${percent(row.efficiency)}`,
  row.energy_j > 0 && `energy ${quantity(row.energy_j, "energy")}${bracketed(span(row.energy_interval_j, "energy"))}`,
  Object.entries(row.more.metrics).slice(0, MOST_CARDS)
    .map(([name, { text, interval }]) => `${words(name)} ${text}${bracketed(interval)}`));

/**
 * Those that differ between points, and are not the time again; numbers before texts.
 * @type {(rows: Row[]) => string[]}
 */
function varyingMetrics(rows) {
  /** @type {(name: string) => number} */
  const isText = (name) => Number(rows.some((row) => row.more.metrics[name]?.value === null));
  return [...new Set(rows.flatMap((row) => Object.keys(row.more.metrics)))].filter((name) => {
    const metrics = rows.map((row) => row.more.metrics[name]);
    const isTime = metrics.every((metric, i) => metric?.value === rows[i].time_s);
    return new Set(metrics.map((metric) => metric?.text)).size > 1 && !isTime;
  }).sort((a, b) => isText(a) - isText(b));
}

/**
 * What the curves run along: the cluster's size if that varies, or else the numeric axis that has the most values.
 * @type {(rows: Row[], axes: SweptAxis[]) => Course | undefined}
 */
function courseOf(rows, axes) {
  if (rows.some((row) => row.more.series >= 0)) {
    return { title: rows[0].gpus_used > 0 ? "GPUs" : "ranks", scales: true, at: (row) => row.more.workers, others: axes.filter((axis) => !axis.size) };
  }
  const [axis] = [...axes].sort((a, b) => (b.numbers?.length ?? 0) - (a.numbers?.length ?? 0)), numbers = axis?.numbers;
  if (!numbers) return undefined;
  return { title: axis.name, dimension: axis.dimension, others: axes.filter((other) => other !== axis),
    at: (row) => numbers[Math.floor(row.index / axis.stride) % numbers.length] };
}

/**
 * With weak scaling an efficiency of 1 keeps the time, and with strong it shortens it; this holds for both.
 * @type {(row: Row) => Figure}
 */
const idealTime = (row) => row.efficiency && jobTime(row) * row.efficiency;

/** @type {(rows: Row[], axes: SweptAxis[], job: string) => Content} */
function curveSections(rows, axes, job) {
  const course = courseOf(rows, axes);
  if (!course) return null;
  const all = grouped(rows, (row) => labelOf(row, course.others));
  /** @type {(members: Row[]) => number} */
  const fastest = (members) => least(members.map(jobTime));
  const groups = all.length > PALETTE.length ? all.sort((a, b) => fastest(a[1]) - fastest(b[1])).slice(0, PALETTE.length) : all;
  /** @type {(valueOf: (row: Row) => Figure, intervalOf?: (row: Row) => Point["interval"]) => Series[]} */
  const curves = (valueOf, intervalOf) => groups.map(([name, members], i) => ({ name, colour: PALETTE[i], line: true,
    points: members.flatMap((row) => {
      const y = valueOf(row);
      return y === null ? [] : { x: course.at(row), y, interval: intervalOf?.(row), tip: pointTip(row, axes) };
    }).sort((a, b) => a.x - b.x) }));
  const places = [...new Set(groups.flatMap(([, members]) => members.map(course.at)))].sort((a, b) => a - b);
  const x = { title: course.title, dimension: course.dimension, ticks: places.length <= 12 ? places : undefined,
    log: places.length > 2 && places[0] > 0 && most(places) - places[places.length - 2] > 1.5 * (places[1] - places[0]) };
  /** @type {(title: string, dimension: string, series: Series[]) => Content} */
  const upright = (title, dimension, series) => {
    const values = series.flatMap((one) => one.points.map((point) => point.y));
    return plot({ x, y: { title, dimension, quiet: true, includes: dimension !== "fraction" && most(values) > 8 * least(values) ? [] : [0] }, series });
  };
  const ideal = course.scales && { ...curves(idealTime)[0],
    name: groups.length > 1 ? "perfect scaling of the first" : "perfect scaling", colour: GREY, dashed: true, dots: false };
  const steps = rows.some(isStep), times = curves(jobTime, (row) => row.more.job_time_interval_s);
  const [metric, further] = varyingMetrics(rows).filter((name) =>
    name !== "job_time" && rows.every((row) => typeof row.more.metrics[name]?.value === "number"));
  /** @type {(name: string) => Content} */
  const metricSection = (name) => section(words(name), upright(words(name), rows[0].more.metrics[name].dimension,
    curves((row) => row.more.metrics[name].value, (row) => row.metric_intervals?.[name])));
  if (further && !course.scales && hasFixedTime(rows)) return beside(metricSection(metric), metricSection(further));
  const second = () => {
    if (course.scales) return section("Efficiency", upright("efficiency", "fraction", curves((row) => row.efficiency)));
    if (metric) return metricSection(metric);
    return rows.some((row) => row.energy_j > 0) && section("Energy", upright("energy", "energy", curves((row) => row.energy_j, (row) => row.energy_interval_j)));
  };
  return beside(
    section(steps ? `Time for ${job}` : "Time", upright("time", "time", present([...times, ideal])),
      remark(rows.some((row) => row.time_interval_s) && "A band is the 90 % interval."),
      remark(groups.length < all.length && `These are the fastest ${groups.length} of ${all.length} curves.`)),
    second());
}

/** @type {(rows: Row[], axes: SweptAxis[]) => Content} */
function causeSection(rows, axes) {
  const shown = rows.length > MOST_STACKS ? [...rows].sort((a, b) => jobTime(a) - jobTime(b)).slice(0, MOST_STACKS)
    : grouped(rows, (row) => labelOf(row, courseOf(rows, axes)?.others ?? [])).flatMap(([, members]) => members);
  const causes = Object.keys(DATA.causes).filter((cause) => shown.some((row) => row.more.critical_path_s[cause] > NEGLIGIBLE * row.time_s));
  const times = shown.map((row) => row.time_s), inShares = most(times) > 8 * least(times);
  /** @type {(row: Row) => Bar} */
  const stack = (row) => ({ label: labelOf(row, axes), text: time(row.time_s), parts: causes.map((cause) => {
    const seconds = row.more.critical_path_s[cause];
    return { value: inShares ? seconds / (row.time_s || 1) : seconds, colour: CAUSE_COLOURS[cause], tip: `${DATA.causes[cause]}: ${timeShare(seconds, row.time_s)}` };
  }) });
  return section(inShares ? "Critical path, in shares of each time" : "Critical path", bars(shown.map(stack)),
    legend(causes.map((cause) => [DATA.causes[cause], CAUSE_COLOURS[cause]])),
    remark(shown.length < rows.length && `These are the fastest ${shown.length} of ${quantity(rows.length)} points.`));
}

/** @type {(axes: SweptAxis[]) => Column<Row> | Nothing} */
const gpuColumn = (axes) => !axes.some(({ name }) => name === "gpus") && figureColumn("GPUs", (row) => row.gpus_used > 0 && quantity(row.gpus_used));
/** @type {(names: string[]) => Column<Row>[]} */
const metricColumns = (names) => names.map((name) => figureColumn(words(name), (row) => row.more.metrics[name]?.text));

/** @type {(rows: Row[], axes: SweptAxis[], fastest: Row, job: string) => Content} */
function pointTable(rows, axes, fastest, job) {
  const metrics = varyingMetrics(rows).filter((name) => name !== "job_time"), steps = rows.some(isStep);
  return section("Every point that ran", table(rows, [
    axisColumns(axes),
    gpuColumn(axes),
    figureColumn(`for ${job}`, (row) => steps && time(jobTime(row))),
    figureColumn("90 % within", (row) => steps && span(row.more.job_time_interval_s)),
    figureColumn("time", (row) => time(row.time_s)),
    figureColumn("90 % within", (row) => span(row.time_interval_s)),
    figureColumn("speed-up", (row) => row.speedup?.toFixed(2)),
    figureColumn("efficiency", (row) => row.efficiency !== null && percent(row.efficiency)),
    figureColumn("energy", (row) => row.energy_j > 0 && quantity(row.energy_j, "energy")),
    metricColumns(metrics),
  ], (row) => row === fastest));
}

/**
 * @typedef {{answer: string, lead?: string | Nothing, sections: Content}} SweepView what depends on the kind of scenario
 */

/** @type {(scenario: string, ran: Row[], axes: SweptAxis[], work: string | null) => SweepView} */
function jobSweep(scenario, ran, axes, work) {
  const [fastest, slowest] = [1, -1].map((sign) => ran.reduce((a, b) => (sign * jobTime(b) < sign * jobTime(a) ? b : a)));
  const job = work ?? "the whole job", subject = ran.some(isStep) ? `For ${job}, ${scenario}` : scenario;
  const answer = fastest === slowest ? `${subject} takes ${time(jobTime(fastest))}`
    : `${subject} takes from ${time(jobTime(fastest))} to ${time(jobTime(slowest))}`;
  const latencies = hasFixedTime(ran) ? ran.flatMap((row) => row.more.metrics.latency?.value ?? []) : [];
  return {
    answer: latencies.length > 0 ? `${subject} has a mean latency from ${time(least(latencies))} to ${time(most(latencies))}` : answer,
    lead: fastest !== slowest && latencies.length === 0 && `The shortest time is that of ${labelOf(fastest, axes)}.`,
    sections: [curveSections(ran, axes, job), causeSection(ran, axes), pointTable(ran, axes, fastest, job)],
  };
}

/**
 * @param {{scenario: string, rows: SweptRow[], scaling: unknown[], service?: Service}} report
 * @param {{heading: string, axes: SweptAxis[], points: (SweptExtra | null)[], distinct: number[], remarks: string[],
 *   work: string | null}} extra `work` is what the times are scaled to, where the points do different amounts
 */
function sweepPage(report, { heading: context, axes, points, distinct, remarks, work }) {
  const rows = distinct.map((index) => ({ ...report.rows[index], index, more: points[index] }));
  const ran = present(rows.map((row) => row.more && { ...row, more: row.more }));
  const series = report.scaling.length, led = series <= 3 ? series : 0;
  const { answer, lead, sections } = report.service ? serviceSweep(report.service, report.scenario, ran, axes)
    : jobSweep(report.scenario, ran, axes, work);
  return [
    heading(`${context} · ${counted(rows.length, "point")}`, answer, lead, remarks.slice(0, led)),
    ran.length < rows.length && alertBox(`${counted(rows.length - ran.length, "point")} failed; the reasons are listed below.`),
    sections,
    ran.length < rows.length && section("Points that failed",
      table(rows.filter((row) => !row.more), [axisColumns(axes), textColumn("why", (row) => row.error?.split("\n")[0])])),
    listed("Notes", remarks.slice(led, led + MOST_TABLE_ROWS).map((text) => text.replace(/^Note: /, "").replace(/^Note on/, "On"))),
  ];
}
