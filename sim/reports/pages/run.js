// The page of one run.

/**
 * @typedef {Record<string, number>} Split seconds by cause or by state
 * @typedef {{name: string, capacity: number, use: number, alike: number, usual_capacity?: number}} Link
 * @typedef {Record<"count" | "min" | "p50" | "p99" | "max", number>} Samples
 * @typedef {{part: string, figure: string, value: string, source: string | null, share?: number}} Assumption
 * @typedef {{name: string, description: string, value: string, time_s: Figure, change: number, error?: string}} Trial
 * @typedef {{upgrades: Trial[], assumptions: Trial[], assumption_factor: number, assumptions_untried: number}} Sensitivity
 *
 * @typedef {{
 *   scenario: string, platform: string, nodes: number, gpus: number, ranks: number, averaged_ranks: number,
 *   time_s: number, time_interval_s?: Interval, job_time_interval_s?: Interval,
 *   energy_j: number, energy_interval_j?: Interval, unpowered: string[], gpu_memory_bytes: number,
 *   dead_parts: {name: string, since_s: number}[],
 *   critical_path_s: Split, time_split_s: Split, phases: Record<string, {mean_s: number, longest_s: number}>,
 *   metrics: Record<string, Samples>, slow_links: Required<Link>[], busiest_links: Link[],
 *   jobs?: {job: string, nodes: number, time_s: number, alone_s: number, slowdown: number}[],
 *   collectives: {op: string, algorithm: string, protocol: string | null, channels: number, ranks: number,
 *     calls: number, largest_bytes: number, total_s: number}[],
 *   preface?: string,
 *   packets?: Packets, sensitivity?: Sensitivity, assumed_share: number, assumptions: Assumption[], notes: string[]}} Run
 *
 * @typedef {{name: string, text: string, interval: string, dimension: string, unit: string | null, histogram: number[],
 *   logarithmic: boolean}} Metric
 * @typedef {{each: number, columns: {rank: number, node: number, split: Split}[]}} RankTimes
 * @typedef {{job_time_s: number, given: [string, string][], waiting: string | null, slow_links: number,
 *   ranks: RankTimes, metrics: Metric[], loads: Loads}} RunExtra
 */

const NEGLIGIBLE = 0.005;
const MOST_CARDS = 12;
const MOST_NAMED = 8;
const STATES = {
  compute: ["compute", BLUE],
  communication: ["exposed communication", ORANGE],
  waiting: ["waiting for other ranks", "#c9ced6"],
  overhead: ["overheads and stated delays", "#1ba3b8"],
};

/** @type {(path: Split, whole: number) => [string, number][]} */
const causesOf = (path, whole) =>
  Object.entries(path).filter(([, seconds]) => seconds > NEGLIGIBLE * whole).sort((a, b) => b[1] - a[1]);
/** @type {(seconds: number, whole: number) => string} */
const timeShare = (seconds, whole) => `${time(seconds)} · ${percent(whole > 0 ? seconds / whole : 0)}`;

/** @type {(report: Run) => Content} */
function criticalPath(report) {
  const rows = causesOf(report.critical_path_s, report.time_s).map(([cause, seconds]) =>
    bar(DATA.causes[cause], seconds, timeShare(seconds, report.time_s), CAUSE_COLOURS[cause]));
  return rows.length > 0 && section("Critical path", bars(rows, report.time_s));
}

/** @type {(report: Run) => Content} */
function mainCause(report) {
  const [cause, seconds] = causesOf(report.critical_path_s, report.time_s)[0] ?? [];
  const upgrade = report.sensitivity?.upgrades[0];
  if (!cause) return null;
  const what = cause === "scripted" ? "time that the scenario or trace states outright" : DATA.causes[cause].replace(/: (.*)/, " ($1)");
  return `Of the critical path, ${percent(seconds / report.time_s)} is ${what}.` +
    (upgrade && upgrade.change < -NEGLIGIBLE ? ` With ${upgrade.description} it would take ${time(upgrade.time_s)}.` : "");
}

/** @type {(report: Run) => Content} */
function deadParts({ dead_parts: parts }) {
  const named = parts.slice(0, MOST_NAMED).map(({ name, since_s: since }) => `${name}, from ${since > 0 ? time(since) : "the start"}`);
  return parts.length > 0 && html("p", { class: "alert dead" }, html("b", {}, "Dead: "),
    `${named.join("; ")}${parts.length > MOST_NAMED ? `; and ${quantity(parts.length - MOST_NAMED)} more` : ""}.`);
}

/** @type {(links: Required<Link>[], count: number) => Content} */
function slowLinks([first, second], count) {
  return first && alertBox(html("b", {}, `Slow link: ${first.name}`),
    ` runs at ${quantity(first.capacity / first.usual_capacity, "fraction")} of its usual ${quantity(first.usual_capacity, "rate")},`,
    ` and is full for ${percent(first.use)} of the run.`,
    second && ` Also slow: ${second.name}${count > 2 ? ` and ${quantity(count - 2)} more` : ""}.`);
}

/** @type {(report: Run, metrics: Metric[]) => Content} */
function runCards(report, metrics) {
  /** @type {Card[]} */
  const own = metrics.slice(0, MOST_CARDS).map(({ name, text, interval, histogram }) =>
    [words(name), text, histogram.length > 0 && "on average", within(interval)]);
  return cards(
    report.time_interval_s && ["90 % interval of the time", span(report.time_interval_s)],
    report.energy_j > 0 && ["energy", `${report.unpowered.length > 0 ? "at least " : ""}${quantity(report.energy_j, "energy")}`,
      `at ${quantity(report.energy_j / report.time_s, "power")} on average`, within(span(report.energy_interval_j, "energy"))],
    report.gpu_memory_bytes > 0 && ["GPU memory", quantity(report.gpu_memory_bytes, "size"), "at most"],
    ...own);
}

/** @type {(report: Run, times: RankTimes) => Content} */
function rankColumns(report, { each, columns }) {
  const width = 520, height = 130, step = width / columns.length, gap = step > 6 ? 1 : 0;
  /** @type {(column: RankTimes["columns"][0], i: number) => Content} */
  const stack = ({ rank, node, split }, i) => {
    let top = height;
    const states = Object.entries(STATES).filter(([state]) => split[state] > 0);
    const tip = lines(`rank ${rank}, on node${node}`, states.map(([state, [name]]) => `${name}: ${timeShare(split[state], report.time_s)}`));
    return svg("g", { tip, "shape-rendering": "crispEdges" }, states.map(([state, [, fill]]) => {
      const tall = (height * split[state]) / report.time_s;
      return svg("rect", { x: i * step, y: (top -= tall), width: step - gap, height: tall, fill });
    }));
  };
  const means = Object.entries(STATES).filter(([state]) => report.time_split_s[state] > NEGLIGIBLE * report.time_s);
  const allAlike = columns.every(({ split }) => split[means[0]?.[0]] > (1 - NEGLIGIBLE) * report.time_s);
  return means.length > 0 && !allAlike && section("Where each rank's time went",
    chart(width, height + 18, "time by rank", columns.map(stack), svg("text", { x: 0, y: height + 15 }, "rank 0"),
      report.ranks > 1 && svg("text", { x: width, y: height + 15, "text-anchor": "end" }, quantity(report.ranks - 1))),
    legend(means.map(([state, [name, colour]]) => [`${name} ${percent(report.time_split_s[state] / report.time_s)}`, colour])),
    remark(report.averaged_ranks < report.ranks && "The shares leave out ranks that are idle or only move data."),
    remark(each > 1 && `A column stands for ${quantity(each)} ranks, and shows the one least like the average.`));
}

/**
 * Both charts have one scale.
 * @type {(sensitivity: Sensitivity) => Content}
 */
function sensitivitySections({ upgrades, assumptions, assumption_factor: factor, assumptions_untried: untried }) {
  const whole = most([0.1, ...[...upgrades, ...assumptions].map((trial) => Math.abs(trial.change))]);
  /** @type {(trial: Trial) => unknown} */
  const matters = (trial) => trial.error || Math.abs(trial.change) >= 0.001;
  /** @type {(trials: Trial[], labelOf: (trial: Trial) => string) => Content} */
  const trialBars = (trials, labelOf) => bars(trials.filter(matters).map((trial) => bar(labelOf(trial), Math.abs(trial.change),
    trial.error ? "fails" : `${time(trial.time_s)} · ${change(trial.change)}`, trial.change < 0 ? GREEN : RED, trial.error)), whole);
  const [useless, harmless] = [upgrades, assumptions].map((trials) => trials.filter((trial) => !matters(trial)));
  return beside(
    upgrades.length > 0 && section("What an upgrade would buy", trialBars(upgrades, (trial) => trial.description),
      remark(useless.length > 0 && `Less than 0.1 %: ${useless.map((trial) => trial.description).join("; ")}.`)),
    assumptions.length > 0 && section(`If an assumed figure were ${percent(1 - factor)} lower`,
      trialBars(assumptions, (trial) => `${trial.name} = ${trial.value}`),
      remark(harmless.length > 0 && `Less than 0.1 %: ${harmless.length} of the ${assumptions.length} tried.`),
      remark(untried > 0 && `Not tried: the ${untried} that bear on the least time.`)));
}

/** @type {(metric: Metric, value: number) => string} */
const sampleText = ({ dimension, unit }, value) => `${quantity(value, dimension)} ${unit ?? ""}`.trim();
/** @type {(metric: Metric, figures: Samples) => string} */
const percentiles = (metric, { p50, p99, max }) =>
  `median ${sampleText(metric, p50)}, 99\u00a0% within ${sampleText(metric, p99)}, at most ${sampleText(metric, max)}`;

/** @type {(metric: Metric, figures: Samples, width: number) => Content} */
function distribution(metric, figures, width) {
  const { name, dimension, histogram, logarithmic } = metric, { min, max } = figures;
  /** @type {(i: number) => number} */
  const edge = (i) => (logarithmic ? min * (max / min) ** (i / histogram.length) : min + ((max - min) * i) / histogram.length);
  const shares = histogram.map((count) => count / figures.count);
  const layout = { x: { title: words(name), dimension, log: logarithmic, tight: true }, xs: [min, max],
    y: { title: "share of the samples", dimension: "fraction", quiet: true }, ys: [0, 1.2 * most(shares)], width, height: 240 };
  /** @type {Painter} */
  const draw = (across, up, { top, bottom }) => [
    shares.map((share, i) => share > 0 && svg("rect", { x: across(edge(i)), width: 0.92 * (across(edge(i + 1)) - across(edge(i))),
      y: Math.min(up(share), bottom - 1), height: Math.max(1, bottom - up(share)), fill: BLUE,
      tip: `${sampleText(metric, edge(i))} to ${sampleText(metric, edge(i + 1))}: ${quantity(share, "fraction")}` })),
    Object.entries({ median: figures.p50, "99 %": figures.p99 }).map(([label, value], i) => [
      svg("path", { d: `M${across(value)} ${top + 4 + 14 * i}V${bottom}`, stroke: RED, "stroke-dasharray": "3 3" }),
      svg("text", { class: "label", x: across(value), y: top + 14 * i + 1, "text-anchor": "middle" }, label)]),
  ];
  return section(`Distribution of ${words(name)}`, width > 520 ? scrolling(frame(layout, draw)) : frame(layout, draw),
    remark(`Shares of ${counted(figures.count, "sample")}: ${percentiles(metric, figures)}.`));
}

/** @type {(report: Run) => Content} */
function linkSection({ busiest_links: links }) {
  const rows = links.filter((link) => link.use > NEGLIGIBLE).slice(0, 6).map((link) => bar(
    link.alike > 0 ? `${link.name}, and ${quantity(link.alike)} like it` : link.name, link.use,
    `${percent(link.use)} of ${quantity(link.capacity, "rate")}`, link.usual_capacity ? SLOW : loadColour(link.use)));
  return rows.length > 0 && section("Busiest links", bars(rows, 1));
}

/** @type {(report: Run) => Content} */
function phaseSection({ phases, time_s: whole }) {
  const rows = Object.entries(phases).filter(([, phase]) => phase.longest_s > 0).slice(0, 40).map(([name, phase]) =>
    bar(name, phase.mean_s, timeShare(phase.mean_s, whole), BLUE, `${name}: ${time(phase.mean_s)} on average, at most ${time(phase.longest_s)}`));
  return rows.length > 0 && section("Phases", bars(rows, whole));
}

/** @type {(report: Run) => Content} */
function jobSection({ jobs }) {
  return jobs && section("Jobs", table(jobs, [
    textColumn("job", (job) => job.job), figureColumn("nodes", (job) => quantity(job.nodes)),
    figureColumn("time", (job) => time(job.time_s)), figureColumn("alone", (job) => time(job.alone_s)),
    figureColumn("slowdown", (job) => job.slowdown.toFixed(2))]));
}

/** @type {(report: Run) => Content} */
function collectiveSection({ collectives }) {
  return collectives.length > 0 && section("Collectives", table(collectives, [
    textColumn("operation", (use) => use.op), figureColumn("largest", (use) => quantity(use.largest_bytes, "size")),
    figureColumn("ranks", (use) => quantity(use.ranks)), textColumn("algorithm", (use) => use.algorithm),
    textColumn("protocol", (use) => use.protocol), figureColumn("channels", (use) => use.protocol && quantity(use.channels)),
    figureColumn("calls of all groups", (use) => quantity(use.calls)), figureColumn("each", (use) => time(use.total_s / use.calls))]));
}

/** @type {(title: string, assumptions: Assumption[]) => Content} */
function assumptionSection(title, assumptions) {
  return assumptions.length > 0 && folded(title, table(assumptions, [
    textColumn("figure", (one) => `${one.part}.${one.figure}`), figureColumn("value", (one) => one.value),
    figureColumn("bears on", (one) => one.share !== undefined && (one.share > 0 ? `up to ${percent(Math.max(0.01, one.share))}` : "energy")),
    textColumn("source", (one) => one.source)]));
}

/** @type {(report: Run, extra: RunExtra) => Content} */
function runPage(report, extra) {
  const size = [counted(report.nodes, "node"), counted(report.gpus, "GPU"), report.ranks !== report.gpus && counted(report.ranks, "rank")];
  const given = extra.given.map(([name, value]) => `${name}=${value}`).join(" ");
  /** @type {(figures: Samples) => boolean} */
  const varies = ({ min, max }) => max - min > 1e-6 * Math.abs(max);
  const spread = extra.metrics.filter(({ name, histogram }) => histogram.length > 0 && varies(report.metrics[name])).slice(0, MOST_CARDS);
  const rests = report.assumptions.some((one) => one.share);
  return [
    heading([size.filter(Boolean).join(", "), given].filter(Boolean).join(" · "),
      `${report.scenario} on ${report.platform} takes ${time(report.time_s)}`,
      ...(report.preface?.split("\n") ?? []),
      extra.job_time_s !== report.time_s && `The whole job takes ${time(extra.job_time_s)}${bracketed(within(span(report.job_time_interval_s)))}.`,
      spread.length > 0 && `Its ${words(spread[0].name)}: ${percentiles(spread[0], report.metrics[spread[0].name])}.`,
      mainCause(report), extra.waiting),
    deadParts(report),
    slowLinks(report.slow_links, extra.slow_links),
    runCards(report, extra.metrics),
    beside(spread.map((metric) => distribution(metric, report.metrics[metric.name], spread.length > 1 ? 520 : DRAWING_WIDTH))),
    beside(criticalPath(report), rankColumns(report, extra.ranks)),
    report.sensitivity && sensitivitySections(report.sensitivity),
    jobSection(report),
    loadSections(extra.loads),
    linkSection(report),
    packetSections(report.packets),
    phaseSection(report),
    collectiveSection(report),
    listed("Notes", report.notes.filter((note) => !report.preface?.includes(note))),
    assumptionSection(rests ? `Up to ${percent(Math.max(0.01, report.assumed_share))} of the time rests on assumed figures` : "Some power figures are assumed",
      report.assumptions),
  ];
}
