// The page of a plan.

/**
 * @typedef {{used: number, allowed: number}} Limit
 * @typedef {(amount: Figure) => string} CostText
 * @typedef {{
 *   platform: string, nodes: number, gpus: number, racks: number, run: Run | null, job_time_s: Figure,
 *   job_time_interval_s?: Interval, service?: Service & ServiceLevel,
 *   limits: Record<string, Limit>, binding_limit: string | null, next_size_breaks: string | null,
 *   power_w: Record<string, number>, site_power_w: Record<string, number>, pue: number, load: number,
 *   unpowered: string[], fullest_rack: {nodes: number, power_w: Record<string, number>},
 *   floor: {rows: number, length_m: number, width_m: number}, weight_kg: number,
 *   halls: object[], hall_distance_m: Figure,
 *   switches: {total: number}, cables: {total: number},
 *   currency: string, capex: number, fully_priced: boolean, unpriced: string[], years: number,
 *   cost: {energy: number, hosting: number, maintenance: number, ownership: number, per_gpu_hour: Figure, per_run: Figure,
 *     per_million: Figure, work_unit: string | null, energy_per_run: Figure, per_run_interval?: Interval, energy_per_run_interval?: Interval},
 *   bill: {category: string, part: string, description: string, quantity: number, unit_price: Figure, total: number,
 *     origin: string}[],
 *   assumptions: Assumption[], notes: string[]}} Plan
 */

const LIMITS_ON_POWER = ["site_power", "racks", "rack_power", "rack_cooling"];

/**
 * Before a sum that leaves out these parts.
 * @type {(leftOut: string[]) => string}
 */
const atLeast = (leftOut) => (leftOut.length > 0 ? "at least " : "");
/** @type {(report: Plan, watts: number) => string} */
const powerText = (report, watts) => atLeast(report.unpowered) + quantity(watts, "power");

/** @type {(report: Plan, texts: Record<string, string>) => Content} */
function limitSection({ limits, binding_limit: binding, unpriced, unpowered }, texts) {
  /** @type {(name: string) => string} */
  const text = (name) => atLeast(name === "budget" ? unpriced : LIMITS_ON_POWER.includes(name) ? unpowered : []) + texts[name];
  const rows = Object.entries(limits).filter(([, { used, allowed }]) => used > 0 && allowed > 0).map(([name, { used, allowed }]) =>
    bar(name === binding ? `${name} (tightest)` : name, Math.min(1, used / allowed), text(name), used > allowed * (1 + 1e-9) ? RED : name === binding ? ORANGE : BLUE));
  return section("Limits", bars(rows, 1), remark("A limit on a rack is shown for the fullest rack of nodes, unless another exceeds it."));
}

/** @type {(report: Plan) => Content} */
function powerSection(report) {
  const rows = ["idle", "expected", "nameplate"].map((kind) => {
    const own = report.power_w[kind], site = report.site_power_w[kind];
    return { label: kind, text: powerText(report, site), parts: [
      { value: own, colour: BLUE, tip: `cluster: ${quantity(own, "power")}` },
      { value: site - own, colour: GREY, tip: `cooling and losses: ${quantity(site - own, "power")}` }] };
  });
  return section("Power at the site", bars(rows), legend([["cluster", BLUE], [`cooling and losses, at PUE ${report.pue}`, GREY]]),
    remark(`The expected power is at a load of ${percent(report.load)}.`));
}

/** @type {(report: Plan, cost: CostText) => Content} */
function capitalSection(report, cost) {
  const rows = grouped(report.bill.filter((line) => line.total > 0), (line) => line.category).map(([label, members]) => {
    /** @type {(assumed: boolean, colour: string) => Bar["parts"][0]} */
    const part = (assumed, colour) => {
      const own = members.filter((line) => (line.origin === "assumed") === assumed);
      return { value: sum(own.map((line) => line.total)), colour, tip: lines(own.slice(0, 12).map((line) => `${quantity(line.quantity)} × ${line.part}: ${cost(line.total)}`)) };
    };
    const total = sum(members.map((line) => line.total));
    return { label, total, text: cost(total), parts: [part(false, BLUE), part(true, "#a6c4e6")] };
  });
  return rows.length > 0 && section("Capital", bars(rows.sort((a, b) => b.total - a.total)), legend([["stated price", BLUE], ["assumed price", "#a6c4e6"]]));
}

/** @type {(report: Plan, cost: CostText) => Content} */
function ownershipSection(report, cost) {
  const parts = { capital: report.capex, energy: report.cost.energy, hosting: report.cost.hosting, maintenance: report.cost.maintenance };
  const rows = Object.entries(parts).filter(([, amount]) => amount > 0).map(([name, amount]) =>
    bar(name, amount, atLeast(["energy", "hosting"].includes(name) ? report.unpowered : report.unpriced) + cost(amount), BLUE));
  return rows.length > 0 && section(`Cost over ${counted(report.years, "year")}`, bars(rows, report.cost.ownership));
}

/**
 * What --svg writes, whose texts plan_svg.c has escaped. Its titles become tips, which show at once and on a touch.
 * @type {(drawing: string) => Element}
 */
function elevations(drawing) {
  const root = new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;
  for (const title of root.querySelectorAll("rect > title")) {
    title.parentElement?.setAttribute("data-tip", title.textContent ?? "");
    title.remove();
  }
  return root;
}

/**
 * @type {(report: Plan, extra: {limits: Record<string, string>, drawing: string, complaint: string | null,
 *   assumed: (string | null)[], deadline: string | null, prices: string}) => Content}
 */
function planPage(report, { limits, drawing, complaint, assumed, deadline, prices }) {
  /** @type {CostText} */
  const cost = (amount) => money(amount, report.currency);
  /** @type {CostText} */
  const runningCost = (amount) => atLeast([...report.unpriced, ...report.unpowered]) + cost(amount);
  const size = report.gpus > 0 ? counted(report.gpus, "GPU") : counted(report.nodes, "node");
  return [
    heading(`Plan for ${report.run ? `${report.run.scenario} on ` : ""}${report.platform} · ${counted(report.nodes, "node")}`,
      `${size} in ${counted(report.racks, "rack")}: ${powerText(report, report.power_w.expected)} and ${atLeast(report.unpriced)}${cost(report.capex)}`,
      "That is the cluster's expected power, without cooling, and its capital cost.", assumed,
      report.next_size_breaks && `No more fit: ${report.next_size_breaks}.`),
    complaint && alertBox(html("b", {}, "It does not fit: "), `${complaint}.`),
    deadline && alertBox(deadline),
    !report.fully_priced && alertBox(html("b", {}, "Not priced, and not in any sum: "), `${report.unpriced.join(", ")}.`),
    report.unpowered.length > 0 && alertBox(html("b", {}, "No power figure, and not in any sum of power or energy: "), `${report.unpowered.join(", ")}.`),
    report.run && deadParts(report.run),
    cards(report.halls.length > 1
      ? ["floor", counted(report.halls.length, "hall"), `${quantity(report.hall_distance_m, "length")} apart, ${quantity(report.weight_kg, "mass")}`]
      : ["floor", `${report.floor.length_m.toFixed(1)} × ${report.floor.width_m.toFixed(1)} m`, `${counted(report.floor.rows, "row")}, ${quantity(report.weight_kg, "mass")}`],
      ["network", counted(report.switches.total, "switch", "switches"), counted(report.cables.total, "cable")],
      ["site power", powerText(report, report.site_power_w.nameplate), "nameplate"],
      ["fullest rack", powerText(report, report.fullest_rack.power_w.nameplate), `nameplate, with ${counted(report.fullest_rack.nodes, "node")}`],
      [`over ${counted(report.years, "year")}`, runningCost(report.cost.ownership), report.cost.per_gpu_hour !== null && `${runningCost(report.cost.per_gpu_hour)} a GPU-hour`]),
    report.service && cards(...serviceCards(report.service, report.service, runningCost(report.cost.per_million))),
    report.run && !report.service && cards(["one run", time(report.job_time_s), within(span(report.job_time_interval_s))],
      ["its cost", runningCost(report.cost.per_run), within(moneySpan(report.cost.per_run_interval, report.currency))],
      ["of which energy", atLeast(report.unpowered) + cost(report.cost.energy_per_run),
        within(moneySpan(report.cost.energy_per_run_interval, report.currency))],
      report.cost.work_unit && [aMillion(report.cost.work_unit), runningCost(report.cost.per_million)]),
    remark(report.cost.per_run_interval && prices),
    beside(limitSection(report, limits), powerSection(report)),
    beside(capitalSection(report, cost), ownershipSection(report, cost)),
    report.run && criticalPath(report.run),
    folded("Bill of materials", table(report.bill, [
      figureColumn("count", (line) => quantity(line.quantity)), textColumn("part", (line) => line.part), textColumn("", (line) => line.description),
      figureColumn("each", (line) => cost(line.unit_price)), figureColumn("total", (line) => cost(line.total)), textColumn("price", (line) => line.origin)])),
    listed("Notes", report.notes),
    section("Floor and racks", scrolling(elevations(drawing))),
    report.run && assumptionSection("The time rests on assumed figures", report.run.assumptions.filter((one) => one.share)),
    assumptionSection("Height, weight and power rest on assumed figures", report.assumptions),
  ];
}
