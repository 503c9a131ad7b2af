// What the pages of a plan, a search and a sweep show of a service.

/**
 * @typedef {{latency_metric: string, throughput_metric: string, throughput_type: string, throughput_unit: string | null,
 *   work_unit: string | null}} Service
 * @typedef {{latency_s: Figure, throughput: Figure, target_use: Figure, binding_target: string | null}} ServiceLevel
 * @typedef {ServiceLevel & {params: Record<string, string>, error?: string, gpus: number, cost_per_million: Figure,
 *   breaks: Record<string, Limit>}} ServiceLayout
 */

const SERVICE_GOALS = { cost: "cheapest", latency: "one with the least latency", power: "most frugal",
  "cost-per-million": "one that serves most cheaply" };

/** @type {(unit: string | null) => string} */
const aMillion = (unit) => `a million ${unit ?? ""}`.trim();
/** @type {(service: Service, value: Figure) => string} */
const throughputText = (service, value) =>
  `${quantity(value, service.throughput_type)} ${(value !== null && service.throughput_unit) || ""}`.trim();
/** @type {(level: ServiceLevel) => boolean} */
const missesTargets = (level) => Number(level.target_use) > 1 + 1e-9;
/** @type {(level: ServiceLevel) => string} */
const targetsText = (level) =>
  (level.target_use === null ? "" : `${missesTargets(level) ? "missed" : "met"}, at ${quantity(level.target_use, "fraction")}`);

/** @type {(service: Service, level: ServiceLevel) => string[]} */
const levelLines = (service, level) => present([`${words(service.latency_metric)} ${time(level.latency_s)}`,
  `${words(service.throughput_metric)} ${throughputText(service, level.throughput)}`,
  level.target_use !== null && `targets ${targetsText(level)}`, level.binding_target]);

/** @type {(service: Service, level: ServiceLevel, perMillion: string) => (Card | Nothing)[]} */
const serviceCards = (service, level, perMillion) => [[words(service.latency_metric), time(level.latency_s)],
  [words(service.throughput_metric), throughputText(service, level.throughput)],
  level.target_use !== null && ["targets", targetsText(level), level.binding_target],
  service.work_unit && [aMillion(service.work_unit), perMillion]];

/** @type {(service: Service) => Column<ServiceLevel & {error?: string}>[]} */
const levelColumns = (service) => [figureColumn(words(service.latency_metric), (row) => !row.error && time(row.latency_s)),
  figureColumn(words(service.throughput_metric), (row) => !row.error && throughputText(service, row.throughput))];

/** @type {(service: Service) => Axis} */
const latencyAxis = (service) => ({ title: words(service.latency_metric), dimension: "time" });
/** @type {(service: Service) => Axis} */
const throughputAxis = (service) => ({ title: words(service.throughput_metric), dimension: service.throughput_type });

/**
 * A point for each layout that has run, or for the design where it has none.
 * @type {(service: Service, designs: Design[], axes: SweptAxis[], currency: string) => Content}
 */
function layoutCharts(service, designs, axes, currency) {
  const runs = designs.flatMap((design) => (design.layouts.length > 0 ? design.layouts : [design]).map((layout, i) =>
    ({ ...layout, chosen: design.chosen && i === 0, label: lines(labelOf(design, axes), design.layouts.length > 0 && wordsOf(layout.params)) })))
    .filter((run) => !run.error && run.latency_s !== null);
  /** @typedef {typeof runs[0]} LayoutRun */
  /** @type {(run: LayoutRun) => boolean} */
  const fits = (run) => Object.keys(run.breaks).length === 0;
  /** @type {(run: LayoutRun) => string} */
  const tipOf = (run) => lines(run.label, counted(run.gpus, "GPU"), levelLines(service, run),
    run.cost_per_million !== null && `${money(run.cost_per_million, currency)} ${aMillion(service.work_unit)}`,
    !fits(run) && `breaks ${breakList(run)}`);
  /** @type {(title: string, y: Axis, valueOf: (run: LayoutRun) => Figure) => Content} */
  const againstLatency = (title, y, valueOf) => {
    const known = runs.filter((run) => valueOf(run) !== null);
    /** @type {(wanted: (run: LayoutRun) => unknown) => Point[]} */
    const points = (wanted) => known.filter(wanted).map((run) => ({ x: Number(run.latency_s), y: Number(valueOf(run)), tip: tipOf(run) }));
    return known.length > 1 && section(title, plot({ x: latencyAxis(service), y, height: 340, series: [
      { name: "misses the targets", colour: RED, hollow: true, points: points(missesTargets) },
      { name: "beyond another limit", colour: GREY, hollow: true, points: points((run) => !fits(run) && !missesTargets(run)) },
      { name: "within the limits", colour: BLUE, radius: 4.5, points: points((run) => fits(run) && !run.chosen) },
      { name: "recommended", colour: ORANGE, radius: 7, points: points((run) => run.chosen) },
    ] }));
  };
  return beside(againstLatency("Throughput and latency", throughputAxis(service), (run) => run.throughput),
    againstLatency("Cost and latency", { title: `${currency} for ${aMillion(service.work_unit)}`, dimension: "money" }, (run) => run.cost_per_million));
}

/** @type {(service: Service, axes: SweptAxis[], currency: string) => SearchView} */
function serviceView(service, axes, currency) {
  return {
    goals: SERVICE_GOALS,
    measure: "latency",
    speed: (design) => `${words(service.latency_metric)} ${time(design.latency_s)}`,
    speedColumns: levelColumns(service),
    costColumns: [ifRun(aMillion(service.work_unit), (design) => money(design.cost_per_million, currency))],
    cards: (best, capital, site) => [cards(...serviceCards(service, best, money(best.cost_per_million, currency))), cards(capital, ...site)],
    charts: (designs) => layoutCharts(service, designs, axes, currency),
  };
}

/**
 * A line runs along the numeric axis that has the most values, which is usually the load.
 * @type {(service: Service, rows: Row[], axes: SweptAxis[]) => Content}
 */
function tradeOffSection(service, rows, axes) {
  const course = courseOf(rows, axes), known = rows.filter((row) => row.latency_s !== null && row.throughput !== null);
  const all = grouped(known, (row) => labelOf(row, course?.others ?? axes));
  /** @type {(members: Row[]) => number} */
  const peak = (members) => most(members.map((row) => Number(row.throughput)));
  const groups = all.length > PALETTE.length ? all.sort((a, b) => peak(b[1]) - peak(a[1])).slice(0, PALETTE.length) : all;
  /** @type {(row: Row) => Point} */
  const pointOf = (row) => ({ x: Number(row.latency_s), y: Number(row.throughput), tip: lines(labelOf(row, axes), levelLines(service, row)) });
  const curves = groups.map(([name, members], i) => ({ name, colour: PALETTE[i], line: true,
    points: members.sort((a, b) => (course ? course.at(a) - course.at(b) : 0))
      .map((row, n) => ({ ...pointOf(row), label: course && (n === 0 || n === members.length - 1) && row.params[course.title] })) }));
  const misses = groups.flatMap(([, members]) => members).filter(missesTargets).map(pointOf);
  return known.length > 0 && section("Throughput and latency",
    plot({ x: latencyAxis(service), y: throughputAxis(service), width: 1040, height: 400,
      series: [...curves, { name: "misses the targets", colour: RED, hollow: true, points: misses }] }),
    remark(course && `A line runs along ${course.title}, whose values stand at its ends.`),
    remark(groups.length < all.length && `These are the ${groups.length} of ${all.length} lines that reach the most throughput.`));
}

/** @type {(service: Service, scenario: string, rows: Row[], axes: SweptAxis[]) => SweepView} */
function serviceSweep(service, scenario, rows, axes) {
  const latencies = rows.flatMap((row) => row.latency_s ?? []), ends = new Set([least(latencies), most(latencies)].map(time));
  const shown = [service.latency_metric, service.throughput_metric, "target_use", "work"];
  return {
    answer: latencies.length > 0 ? `${scenario} has a mean ${words(service.latency_metric)} of ${[...ends].join(" to ")}` : `${scenario} reports no latency`,
    sections: [tradeOffSection(service, rows, axes), section("Every point that ran", table(rows, [axisColumns(axes), levelColumns(service),
      figureColumn("targets", targetsText), gpuColumn(axes), metricColumns(varyingMetrics(rows).filter((name) => !shown.includes(name)))]))],
  };
}
