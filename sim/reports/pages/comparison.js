// The pages of validate and calibrate.

/**
 * @typedef {{file: string, line: number, op: string, setting: string, bytes: number, measured_s: number,
 *   predicted_s: number, interval_s?: Interval, fitted: boolean, column?: string, workers?: number, error?: string}} Compared
 * @typedef {{rows: number, median: number, p90: number, worst: number}} Errors
 * @typedef {{platform: string, error: Errors | null, fitted_error: Errors | null, rows: Compared[],
 *   notes: string[]}} Comparison
 * @typedef {{stock_error: Errors, fitted_error: Errors, left_out_error: Errors | null,
 *   constants: {name: string, status: string}[]}} Software
 * @typedef {{title: string, values: {value: string, stock: string}[], gaps: string[]}} SoftwareTexts
 * @typedef {{output: string, stock_error: Errors, fitted_error: Errors, findings: string[], notes: string[],
 *   methods: string[], corrections: string[], stated: Record<string, string>, software: Software[], cannot_run: string[],
 *   figures: {part: string, figure: string, status: string}[]}} Calibration
 */

const MOST_PANELS = 18;

/** @type {(row: Compared) => number} */
const missOf = (row) => row.predicted_s / row.measured_s - 1;
/** @type {(row: Compared) => string} */
const seriesName = (row) => [row.op, row.setting, row.column].filter(Boolean).join(", ");
/** @type {(row: Compared) => string} */
const rowTip = (row) => lines(`${seriesName(row)}${row.bytes > 0 ? `, ${quantity(row.bytes, "size")}` : ""}`,
  `measured ${time(row.measured_s)}`, `predicted ${time(row.predicted_s)} (${change(missOf(row))})`,
  `${row.file}:${row.line}${row.fitted ? ", fitted" : ""}`);

/** @type {(title: string, errors: Errors | null) => Card | null} */
function errorCard(title, errors) {
  return errors && [title, `${percent(errors.median, 1)} median`,
    `90th percentile ${percent(errors.p90, 1)}, worst ${percent(errors.worst, 1)}; ${counted(errors.rows, "row")}`];
}

/** @type {(rows: Compared[]) => Content} */
function errorSection(rows) {
  const byOp = grouped(rows, (row) => row.op).sort((a, b) => b[1].length - a[1].length), last = PALETTE.length - 1;
  /** @type {[string, Compared[]][]} */
  const groups = byOp.length > PALETTE.length ? [...byOp.slice(0, last), ["others", byOp.slice(last).flatMap(([, members]) => members)]] : byOp;
  const mixed = rows.some((row) => row.fitted) && rows.some((row) => !row.fitted);
  /** @type {(members: Compared[]) => Point[]} */
  const points = (members) => members.map((row) => ({ x: row.measured_s, y: missOf(row), tip: rowTip(row) }));
  return section("Error of each row", scrolling(plot({ width: DRAWING_WIDTH, height: 280, x: { title: "measured time", dimension: "time" },
    y: { title: "error of the predicted time", dimension: "fraction", includes: [-0.02, 0.02] },
    series: groups.flatMap(([, members], i) => [false, true].map((hollow) => ({ colour: PALETTE[i], hollow,
      points: points(members.filter((row) => (mixed && row.fitted) === hollow)) }))) })),
  legend(groups.map(([name], i) => [name, PALETTE[i]])), remark(mixed && "Hollow dots were fitted, and are no test of accuracy."));
}

/** @type {(rows: Compared[]) => Content} */
function panel(members) {
  const rows = [...members].sort((a, b) => a.bytes - b.bytes);
  /** @type {(key: "predicted_s" | "measured_s", banded?: boolean) => Point[]} */
  const points = (key, banded) => rows.map((row) => ({ x: row.bytes, y: row[key], tip: rowTip(row), interval: banded ? row.interval_s : null }));
  const isCurve = rows.every((row, i) => i === 0 || (row.bytes > rows[i - 1].bytes
    ? row.predicted_s > 0.8 * rows[i - 1].predicted_s : row.predicted_s === rows[i - 1].predicted_s));
  const predicted = isCurve ? { line: true, dots: false } : { hollow: true, radius: 5 };
  return html("div", {}, html("h3", {}, seriesName(rows[0])),
    html("div", { class: "faint" }, `${rows[0].file.split("/").at(-1)}${rows.every((row) => row.fitted) ? ", fitted" : ""}`),
    plot({ width: 350, height: 210, x: { title: "size", dimension: "size" }, y: { title: "time", dimension: "time", quiet: true }, series: [
      { colour: BLUE, ...predicted, points: points("predicted_s", isCurve) }, { colour: ORANGE, radius: 3, points: points("measured_s") }] }));
}

/** @type {(rows: Compared[]) => Content} */
function panelSection(rows) {
  /** @type {(members: Compared[]) => number} */
  const worst = (members) => most(members.map((row) => Math.abs(missOf(row))));
  const all = grouped(rows.filter((row) => row.bytes > 0), (row) => lines(row.file, seriesName(row))).map(([, members]) => members)
    .filter((members) => new Set(members.map((row) => row.bytes)).size > 1);
  const shown = all.length > MOST_PANELS ? all.sort((a, b) => worst(b) - worst(a)).slice(0, MOST_PANELS) : all;
  return shown.length > 0 && section("Measured beside predicted", html("div", { class: "panels" }, shown.map(panel)),
    legend([["measured", ORANGE], [rows[0].interval_s ? "predicted, with its 90 % interval" : "predicted", BLUE]]),
    remark(shown.length < all.length && `Of ${all.length} series, these ${shown.length} have the largest errors.`));
}

/** @type {(rows: Compared[]) => Content} */
function sizeSection(rows) {
  const jobs = rows.filter((row) => row.workers);
  /** @type {(fitted: boolean) => Point[]} */
  const points = (fitted) => jobs.filter((row) => row.fitted === fitted).map((row) => ({ x: row.workers ?? 0, y: missOf(row), tip: rowTip(row) }));
  return new Set(jobs.map((row) => row.workers)).size > 1 && section("Error by the size of the job", scrolling(plot({ width: DRAWING_WIDTH, height: 280,
    x: { title: "GPUs, or ranks where there are none", log: true, ticks: [...new Set(jobs.map((row) => row.workers ?? 0))].sort((a, b) => a - b) },
    y: { title: "error of the predicted time", dimension: "fraction", includes: [-0.02, 0.02] },
    series: [false, true].map((hollow) => ({ colour: BLUE, hollow, points: points(hollow) })) })),
  remark(jobs.some((row) => row.fitted) && "Hollow dots were fitted, and are no test of accuracy."));
}

/** @type {(comparison: Comparison) => Content} */
function comparisonSections(comparison) {
  const rows = comparison.rows.filter((row) => !row.error);
  return [errorSection(rows), sizeSection(rows), panelSection(rows), folded(`All ${counted(rows.length, "row")}`, table(rows, [
    textColumn("operation", seriesName), figureColumn("size", (row) => row.bytes > 0 && quantity(row.bytes, "size")),
    figureColumn("measured", (row) => time(row.measured_s)), figureColumn("predicted", (row) => time(row.predicted_s)),
    figureColumn("error", (row) => change(missOf(row))), textColumn("", (row) => row.fitted && "fitted"),
    textColumn("from", (row) => `${row.file.split("/").at(-1)}:${row.line}`)]))];
}

/** @type {(report: Comparison, extra: {inside: number}) => Content} */
function validatePage(report, { inside }) {
  const { error, fitted_error: fitted } = report;
  return [
    heading(`Predicted on ${report.platform}, beside measured`,
      error ? `The median error in time is ${percent(error.median, 1)}` : "Every row was fitted, so this is no test of accuracy",
      error && `That is over the ${counted(error.rows, "row")} that no fit has used.`),
    cards(error && ["median", percent(error.median, 1)], error && ["90th percentile", percent(error.p90, 1)],
      error && ["worst", percent(error.worst, 1)], errorCard("fitted, so no test of accuracy", fitted),
      error && report.rows.some((row) => row.interval_s) && ["inside their 90 % intervals", percent(inside), "of the rows not fitted"]),
    comparisonSections(report),
    listed("Cannot run, and so left out of the errors",
      [...new Set(report.rows.filter((row) => row.error).map((row) => `${row.file}:${row.line}: ${row.error}`))]),
    listed("Notes", report.notes),
  ];
}

/** @type {(software: Software, texts: SoftwareTexts) => Content} */
function softwareSection(software, { title, values, gaps }) {
  const moved = software.constants.map((constant, i) => ({ ...constant, ...values[i] })).filter(({ status }) => status !== "stock");
  return section(`Constants of ${title}`,
    cards(errorCard("before", software.stock_error), errorCard("after, so no test of accuracy", software.fitted_error),
      errorCard("left out of the fit", software.left_out_error)),
    moved.length > 0 && table(moved, [textColumn("constant", ({ name }) => name), figureColumn("value", ({ value }) => value),
      figureColumn("was", ({ stock }) => stock), textColumn("", ({ status }) => status)]),
    gaps.map((gap) => remark(gap)));
}

/**
 * @param {Calibration} report
 * @param {{comparison: Comparison, gaps: string[], texts: {value: string, stock: string, help: string}[],
 *   software: SoftwareTexts[]}} extra
 */
function calibratePage(report, { comparison, gaps, texts, software }) {
  const figures = report.figures.map((figure, i) => ({ ...figure, text: texts[i] })).filter(({ status }) => status === "fitted");
  return [
    heading(`Calibration of ${report.output}`,
      `The fit takes the median error from ${percent(report.stock_error.median, 1)} to ${percent(report.fitted_error.median, 1)}`,
      "That is on the rows that were fitted. For accuracy, validate on others."),
    report.findings.map((finding) => alertBox(finding)),
    comparison.rows.some((row) => !row.column)
      && cards(errorCard("before", report.stock_error), errorCard("after", report.fitted_error), ["figures fitted", quantity(figures.length)]),
    report.software.map((own, i) => softwareSection(own, software[i])),
    comparisonSections(comparison),
    figures.length > 0 && section("Fitted figures", table(figures, [
      textColumn("figure", ({ part, figure }) => `${part}.${figure}`), figureColumn("value", ({ text }) => text.value),
      figureColumn("was", ({ text }) => text.stock), textColumn("", ({ text }) => text.help)])),
    listed("Stated in the files", Object.entries(report.stated).map(([name, value]) => `${name}=${value}`)),
    listed("Methods", report.methods),
    listed("Corrections by size", report.corrections),
    listed("Not determined by these rows", gaps),
    listed("Cannot run, and so left out of the fit", report.cannot_run),
    listed("Notes", report.notes),
  ];
}
