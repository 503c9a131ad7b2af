// The page of a search.

/**
 * One that failed has its `error` and no figures. That of a service has a service level in place of times.
 * @typedef {GridPoint & ServiceLevel & {cost_per_million: Figure, nodes: number, gpus: number, racks: number, same_work_time_s: Figure, capex: Figure,
 *   same_work_time_interval_s?: Interval, same_work_cost_interval?: Interval,
 *   same_work_cost: Figure, power_w: Record<string, Figure>, breaks: Record<string, Limit>,
 *   layouts: ServiceLayout[], unbeaten?: boolean, chosen?: boolean}} Design
 * @typedef {{title: string, titles: string[], alignment: string, rows: string[][], remark: string | null}} LayoutTable
 * @typedef {{goal: string, service?: Service, currency: string, recommended: Design | null, nearest_miss: Design | null,
 *   designs: Design[], others: Design[], doubts: string[], notes: string[]}} Search
 *
 * @typedef {object} SearchView what depends on the kind of scenario
 * @property {Record<string, string>} goals
 * @property {string} measure what designs are compared on, beside cost and power
 * @property {(design: Design) => string} speed
 * @property {Column<Design>[]} speedColumns
 * @property {Column<Design>[]} costColumns
 * @property {(best: Design, capital: Card, site: Card[]) => Content} cards
 * @property {(designs: Design[], power: (design: Design) => Figure, summary: (design: Design) => string) => Content} charts
 */

const GOALS = { cost: "cheapest", time: "fastest", power: "most frugal", "cost-per-run": "one with the cheapest run" };

/** @type {(design: {breaks: Record<string, Limit>}) => string} */
const breakList = (design) => Object.entries(design.breaks).map(([name, { used, allowed }]) =>
  (allowed > 0 ? `${name} by ${quantity(Number((used / allowed - 1).toPrecision(2)), "fraction")}` : name)).join(" and ");

/** @type {(design: Design) => string} */
function verdictOf(design) {
  if (design.error) return `failed: ${design.error.split("\n")[0]}`;
  if (design.chosen) return "recommended";
  if (Object.keys(design.breaks).length > 0) return `breaks ${breakList(design)}`;
  return design.unbeaten ? "unbeaten" : "beaten";
}

/**
 * Of the designs that fit, those that no other beats on these two measures, as steps.
 * @type {(points: Point[]) => Point[]}
 */
function frontOf(points) {
  /** @type {Point[]} */
  const steps = [];
  for (const point of [...points].sort((a, b) => a.x - b.x || a.y - b.y)) {
    const last = steps.at(-1);
    if (last && point.y >= last.y) continue;
    if (last) steps.push({ x: point.x, y: last.y });
    steps.push({ x: point.x, y: point.y });
  }
  return steps;
}

/**
 * @type {(title: string, designs: Design[], x: Axis, valueOf: (design: Design) => Figure, limit: string,
 *   tipOf: (design: Design) => string) => Content}
 */
function frontSection(title, designs, x, valueOf, limit, tipOf) {
  const known = designs.filter((design) => !design.error && valueOf(design) !== null && design.same_work_time_s !== null);
  /** @type {(wanted: (design: Design) => unknown) => Point[]} */
  const points = (wanted) => known.filter(wanted).map((design) => ({ x: Number(valueOf(design)), y: Number(design.same_work_time_s),
    interval: design.unbeaten ? design.same_work_time_interval_s : null, tip: tipOf(design) }));
  /** @type {(design: Design) => boolean} */
  const fits = (design) => Object.keys(design.breaks).length === 0;
  const all = points(() => true);
  /** @type {(name: string, along: "x" | "y") => Series | Nothing} */
  const boundary = (name, along) => {
    const allowed = known.find((design) => design.breaks[name])?.breaks[name].allowed;
    const emptyEnd = along === "x" ? least : most; // few designs are both cheap and fast, or both dear and slow
    return allowed && { colour: RED, line: true, dashed: true, dots: false, points: [least, most].map((end) =>
      ({ x: allowed, y: allowed, [along]: end(all.map((point) => point[along])), label: end === emptyEnd && name })) };
  };
  return known.length > 0 && section(title, plot({ x, y: { title: "time", dimension: "time" }, height: 340, series: [
    boundary("deadline", "x"),
    boundary(limit, "y"),
    { colour: BLUE, line: true, dots: false, points: frontOf(points(fits)) },
    { name: "beyond a limit", colour: GREY, hollow: true, points: points((design) => !fits(design)) },
    { name: "beaten", colour: GREY, points: points((design) => fits(design) && !design.unbeaten) },
    { name: "unbeaten", colour: BLUE, radius: 4.5, whiskers: true, points: points((design) => design.unbeaten && !design.chosen) },
    { name: "recommended", colour: ORANGE, radius: 7, whiskers: true, points: points((design) => design.chosen) },
  ] }), remark(all.some((point) => point.interval) && "A whisker is the 90 % interval of an unbeaten design's time."),
  remark(known.length < designs.length && `Not drawn: ${counted(designs.length - known.length, "design")} not simulated or not priced.`));
}

/** @type {(params: Record<string, string>) => string} */
const wordsOf = (params) => Object.entries(params).map(([name, value]) => `${name}=${value}`).join(" ");
/** @type {(design: Design) => string} */
const layoutOf = (design) => wordsOf(design.layouts[0]?.params ?? {});
/** @type {(title: string, cell: (design: Design) => string) => Column<Design>} */
const ifRun = (title, cell) => figureColumn(title, (design) => !design.error && cell(design));

/** @type {(axes: SweptAxis[], currency: string) => SearchView} */
function jobView(axes, currency) {
  /** @type {(design: Design) => string} */
  const speed = (design) => time(design.same_work_time_s);
  /** @type {(design: Design) => string} */
  const timeSpan = (design) => span(design.same_work_time_interval_s);
  /** @type {(design: Design) => string} */
  const costSpan = (design) => moneySpan(design.same_work_cost_interval, currency);
  return {
    goals: GOALS,
    measure: "time",
    speed,
    speedColumns: [ifRun("time", speed), ifRun("90 % within", timeSpan)],
    costColumns: [ifRun("one run", (design) => money(design.same_work_cost, currency)), ifRun("90 % within", costSpan)],
    cards: (best, capital, site) => cards(["time", speed(best), within(timeSpan(best))], capital,
      ["one run", money(best.same_work_cost, currency), within(costSpan(best))], ...site),
    charts(designs, power, summary) {
      /** @type {(design: Design) => string} */
      const tipOf = (design) => lines(labelOf(design, axes), layoutOf(design), summary(design), within(timeSpan(design)), verdictOf(design));
      return (designs.length > 1 || !designs[0].chosen) && beside(
        frontSection("Cost and time", designs, { title: `capital, in ${currency}`, dimension: "money" }, (design) => design.capex, "budget", tipOf),
        frontSection("Power and time", designs, { title: "site power", dimension: "power" }, power, "site_power", tipOf));
    },
  };
}

/** @type {(layouts: LayoutTable) => Content} */
function layoutsSection({ title, titles, alignment, rows, remark: text }) {
  /** @type {Column<string[]>[]} */
  const columns = titles.map((name, index) => (alignment[index] === "r" ? figureColumn : textColumn)(name, (row) => row[index]));
  return section(title, table(rows, columns, (row) => row === rows[0]), remark(text));
}

/**
 * @param {Search} report
 * @param {{heading: string, axes: SweptAxis[], pue: number, power_basis: string, terms: string,
 *   layouts: LayoutTable | null, chosen: string | null}} extra
 */
function searchPage(report, { heading: context, axes, pue, power_basis: basis, terms, layouts, chosen }) {
  const best = report.recommended, miss = report.nearest_miss;
  const view = report.service ? serviceView(report.service, axes, report.currency) : jobView(axes, report.currency);
  /** @type {CostText} */
  const cost = (amount) => money(amount, report.currency);
  /** @type {(design: Design) => Figure} */
  const power = (design) => {
    const watts = design.power_w[basis];
    return watts && watts * pue;
  };
  /** @type {(design: Design) => string} */
  const summary = (design) => `${view.speed(design)}, ${design.capex === null ? "unpriced" : cost(design.capex)}, ${quantity(power(design), "power")}`;
  /** @type {(design: Design) => boolean} */
  const isBest = (design) => JSON.stringify(design.params) === JSON.stringify(best?.params);
  const designs = [...report.designs.map((design) => ({ ...design, unbeaten: true, chosen: isBest(design) })), ...report.others];
  const columns = [axisColumns(axes), !axes.some(({ name }) => name === "gpus") && ifRun("GPUs", (design) => quantity(design.gpus)),
    ifRun("racks", (design) => quantity(design.racks)), view.speedColumns,
    ifRun("capital", (design) => cost(design.capex)), ifRun("site power", (design) => quantity(power(design), "power")),
    view.costColumns, textColumn("layout", (/** @type {Design} */ design) => !design.error && layoutOf(design)), textColumn("", verdictOf)];
  const unbeaten = designs.filter((design) => design.unbeaten);
  const compares = designs.length > 1 || !best;
  return [
    heading([context, terms, counted(designs.length, "design")].filter(Boolean).join(" · "),
      best ? `Recommended: ${chosen || "the one design"}` : unbeaten.length > 0 ? "No priced design fits" : "No design fits",
      best && compares && `It is the ${view.goals[report.goal]} within the limits.`,
      miss && `The nearest miss is ${labelOf(miss, axes) || "the one design"} (${summary(miss)}), which breaks ${breakList(miss)}.`),
    report.doubts.map((doubt) => alertBox(doubt)),
    best && view.cards(best, ["capital", cost(best.capex)], [
      ["site power", quantity(power(best), "power"), `${basis}, at PUE ${pue}`],
      ["size", counted(best.gpus, "GPU"), `${counted(best.nodes, "node")} in ${counted(best.racks, "rack")}`]]),
    view.charts(designs, power, summary),
    compares && unbeaten.length > 0 && section(`No other design beats these on ${view.measure}, cost and power`, table(unbeaten, columns, (design) => design.chosen)),
    layouts && layoutsSection(layouts),
    report.others.length > 0 && folded(counted(report.others.length, "other design"), table(report.others, columns)),
    listed("Notes", report.notes),
  ];
}
