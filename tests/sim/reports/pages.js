// Checks the pages that pages.sh has put in frames, as the browser has drawn them.
"use strict";

const MARKUP = '</script></pre><img src=x><b id=markup>&amp;"';

/** @type {(holds: unknown, complaint: string) => asserts holds} */
const check = (holds, complaint) => {
  if (!holds) throw new Error(complaint);
};

/** @type {(within: ParentNode, selector: string) => Element[]} */
const all = (within, selector) => [...within.querySelectorAll(selector)];

/** @type {(within: ParentNode, selector: string, index?: number) => Element} */
function one(within, selector, index = 0) {
  const found = all(within, selector).at(index);
  check(found, `it has no ${selector}`);
  return found;
}

/** @type {(element: Element) => string} */
const textOf = (element) => (element.textContent ?? "").replaceAll("\u00a0", " ");

/** @type {(page: Document, title: string) => Element} */
function sectionOf(page, title) {
  const found = all(page, "section").find((section) => textOf(section).startsWith(title));
  check(found, `it has no section '${title}'`);
  return found;
}

/** @type {(element: Element, part: string) => void} */
function says(element, part) {
  check(textOf(element).includes(part), `no '${part}' in '${textOf(element).slice(0, 400)}'`);
}

/** @type {(element: Element) => Element} */
function hover(element) {
  element.dispatchEvent(new PointerEvent("pointermove", { bubbles: true }));
  const tip = one(element.ownerDocument, "#tip");
  check(!tip.hasAttribute("hidden"), "no tip shows");
  return tip;
}

/** @type {(frame: HTMLIFrameElement) => Document} */
function checkAnyPage(frame) {
  const page = frame.contentDocument;
  check(page && page.querySelector("h1"), "it was not drawn");
  check(!page.querySelector("img, #markup, h1 i"), "text became markup");
  const flaw = one(page, "main").innerHTML.match(/.{0,60}(NaN|undefined|Infinity|\bnull\b|\[object).{0,20}/);
  check(!flaw, `it holds ${flaw?.[0]}`);
  check(frame.contentWindow?.performance.getEntriesByType("resource").length === 0, "it fetches something");
  for (const width of [380, 1200]) {
    frame.width = String(width);
    check(page.documentElement.scrollWidth <= width, `it is wider than a window of ${width}`);
  }
  for (const chart of all(page, ".chart")) {
    const room = chart.getBoundingClientRect();
    for (const text of all(chart, "text")) {
      const own = text.getBoundingClientRect();
      check(own.left > room.left - 2 && own.right < room.right + 2, `'${textOf(text)}' is cut off`);
    }
  }
  return page;
}

/** @type {(page: Document) => void} */
function keepsMarkupAsText(page) {
  says(one(page, "h1"), "<i>");
  says(sectionOf(page, "Notes"), MARKUP);
}

/**
 * The page rounds an interval as the terminal's report does.
 * @type {(page: Document, name: string) => void}
 */
function boundsCard(page, name) {
  const card = all(page, ".card").find((one) => textOf(one).startsWith(name));
  const ends = card && textOf(card).split("90 % within ")[1];
  check(ends, `'${name}' has no interval`);
  says(one(page, "pre"), ends);
}

/** @type {Record<string, (page: Document) => void>} */
const CHECKS = {
  message(page) {
    says(one(page, "h1"), "takes 4 ms");
    says(one(page, ".lead"), "With network bandwidth doubled it would take 2.5 ms");
    const track = one(sectionOf(page, "Critical path"), ".track"), part = one(track, "div");
    check(Math.abs(part.clientWidth / track.clientWidth - 0.75) < 0.01, "3 ms of 4 are not three quarters of the bar");
    says(hover(part), "3 ms · 75 %");
    check(!textOf(one(page, "main")).includes("90 %"), "an exact time has an interval");
  },
  node(page) {
    says(one(page, "header"), "The slowest is rank 5");
    says(hover(one(one(sectionOf(page, "Where each rank"), "g", 5), "rect")), "rank 5, on node0");
    check(all(sectionOf(page, "Inside node0"), "text").filter((text) => /^gpu\d$/.test(textOf(text))).length === 8, "GPUs are missing");
  },
  slow(page) {
    says(one(page, ".alert b"), "node77.nic3 -> leaf19");
    says(hover(one(sectionOf(page, "The fabric"), "path", -1)), "node77.nic3");
    says(sectionOf(page, "Inside"), "Inside node77");
  },
  dead(page) {
    const fabric = sectionOf(page, "The fabric");
    says(one(page, ".alert"), "Dead: spine0, from the start");
    check(all(page, ".alert").length === 1 && all(fabric, "[data-tip*=slower]").length === 0, "a healthy link is called slow");
    check(all(fabric, "rect.dead").length === 1, "not just one box is dead");
    says(hover(one(fabric, "rect.dead")), "dead: spine0");
    says(hover(one(fabric, "path.dead[data-tip^=leaf2][data-tip*=spine1]")), "dead: 1 cable");
    says(hover(one(sectionOf(page, "Inside node3"), "rect.dead")), "nic0");
  },
  deadLate(page) {
    const torus = sectionOf(page, "The fabric: torus");
    check(all(torus, "rect.dead").length === 1, "not just one node is dead");
    says(hover(one(torus, "rect.dead")), "node10");
    says(hover(one(torus, "path.dead[data-tip*=node13]")), "dead: 1 cable");
  },
  large(page) {
    says(sectionOf(page, "The fabric"), "102,400 NICs");
    says(hover(one(sectionOf(page, "The fabric"), "path", -1)), "node12000.nic0");
    check(all(page, "*").length < 5000, "the page grows with the cluster");
  },
  torus: (page) => check(all(sectionOf(page, "The fabric"), "rect").length === 16, "it has not 16 nodes"),
  stream(page) {
    const shares = all(sectionOf(page, "Distribution of latency"), "rect").map((bar) => parseFloat(textOf(hover(bar)).split(": ")[1]));
    check(Math.abs(shares.reduce((a, b) => a + b) - 100) < 0.1, "the shares do not sum to 100 %");
  },
  victim(page) {
    says(sectionOf(page, "Where back pressure began"), "leaf0 -> node1.nic0");
    says(sectionOf(page, "Links stalled"), "of the run");
    says(sectionOf(page, "Where packets waited longest"), "-> leaf0");
  },
  load: (page) => check(all(sectionOf(page, "latency"), "circle").length === 8, "it has not 8 points"),
  idle: (page) => says(one(page, "h1"), "takes 0 s"),
  markup: keepsMarkupAsText,
  markupSweep: keepsMarkupAsText,
  calibrate: (page) => says(hover(one(sectionOf(page, "Error of each row"), "circle")), "<img src=x>.csv:2, fitted"),
  validate(page) {
    check(all(sectionOf(page, "Error of each row"), "circle").length === 62, "it has not 62 rows");
    says(hover(one(sectionOf(page, "Measured beside predicted"), "circle")), "measured 20.62 us");
  },
  calibrateJobs(page) {
    says(sectionOf(page, "Constants of train with stack=nemo"), "after, so no test of accuracy");
    says(sectionOf(page, "Cannot run"), "steps.csv:4: unknown model '<img src=x>'");
  },
  validateJobs(page) {
    check(all(sectionOf(page, "Error by the size of the job"), "circle").length === 5, "it has not 5 runs");
    says(sectionOf(page, "Cannot run"), "steps.csv:4");
  },
  check(page) {
    says(one(page, "h1"), "Not healthy: 2 faults");
    says(sectionOf(page, "Fault (network): gpu03"), "one port or cable runs at half its rate");
    says(sectionOf(page, "Fault (network): <img/src=x>"), "50 % of");
    check(all(sectionOf(page, "Each run's share"), ".track").length === 12, "it has not 12 runs");
  },
  scaling(page) {
    says(hover(one(sectionOf(page, "Time"), "circle")), "90 % within");
    says(hover(one(sectionOf(page, "Efficiency"), "circle")), "efficiency 100 %");
  },
  sizes(page) {
    says(one(page, "h1"), "from 1 ms to 4 ms");
    says(sectionOf(page, "Points that failed"), "peer=2, but the last node is 1");
    const [first, second, third] = all(sectionOf(page, "Time"), "circle").map((dot) => Number(dot.getAttribute("cy")));
    check(second < first && Math.abs((third - second) / (second - first) - 2) < 0.01, "the dots are not at 1, 2 and 4");
  },
  job(page) {
    says(one(page, "header"), "(90 % within ");
    for (const name of ["energy", "step time", "mfu", "job time"]) boundsCard(page, name);
  },
  jobSweep(page) {
    const times = sectionOf(page, "Time for the whole job"), band = one(times, ".band").getBoundingClientRect();
    for (const dot of all(times, "circle").map((circle) => circle.getBoundingClientRect())) {
      check(band.top < dot.bottom && dot.top < band.bottom, "the band is not round the job's times");
    }
    for (const cell of [2, 4]) says(one(page, "pre"), textOf(one(one(page, "tr", 1), "td", cell)));
  },
  jobSearch(page) {
    says(one(page, ".alert"), "may miss the deadline");
    check(all(sectionOf(page, "Cost and time"), ".whisker").length === 2, "it has not 2 whiskers");
    boundsCard(page, "time");
  },
  jobPlan(page) {
    says(one(page, ".alert"), "It may miss the deadline");
    says(one(page, "p.faint"), "Prices are list prices");
    boundsCard(page, "one run");
  },
  search(page) {
    const verdicts = all(sectionOf(page, "Cost and time"), "circle").map((dot) => textOf(hover(dot)).split("\n").at(-1));
    check(verdicts.length === 3 && verdicts[0]?.startsWith("breaks site_power") && verdicts[2] === "recommended", verdicts.join());
  },
  markupLayouts(page) {
    const layouts = sectionOf(page, "Layouts of the recommended design");
    says(one(page, "h1"), `label=${MARKUP}`);
    says(one(layouts, "tr.marked"), MARKUP);
    says(one(layouts, "tr", -1), "plain");
    check(all(page, ".chart").length === 0, "one design is plotted");
  },
  serviceSweep(page) {
    const chart = sectionOf(page, "Throughput and latency");
    says(one(page, "h1"), "step time of 20 ms to 60 ms");
    check(all(chart, "path[fill=none]").length === 2, "it has not a line for each tp");
    const [first, second, third] = all(chart, "circle").map((dot) => Number(dot.getAttribute("cx")));
    check(Math.abs((third - second) / (second - first) - 2) < 0.01, "the dots are not at 30, 40 and 60 ms");
    says(hover(one(chart, "circle[fill=white]")), "target is 55 ms, and a step takes 60 ms");
  },
  serviceSearch(page) {
    for (const chart of ["Throughput and latency", "Cost and latency"].map((title) => sectionOf(page, title))) {
      check(all(chart, "circle").length === 12 && all(chart, "circle[fill=white]").length === 6, "not 6 of 12 layouts miss");
      says(hover(one(chart, "circle", -1)), "cache=fp8 replicas=2 tp=4");
    }
    says(one(page, ".cards"), "a million tokens");
    check(!textOf(one(page, "main")).includes("one run"), "a service has a run");
  },
  servicePlan(page) {
    for (const part of ["30 ms", "met, at 75 %", "a million tokens"]) says(one(page, ".cards", 1), part);
    check(!textOf(one(page, "main")).includes("one run"), "a service has a run");
  },
  noDesign: (page) => says(one(page, "h1"), "No design fits"),
  plan(page) {
    says(one(page, "h1"), "64 GPUs");
    says(one(sectionOf(page, "Floor and racks"), "svg"), "node7 (dgx-h100)");
    says(hover(one(sectionOf(page, "Floor and racks"), "[data-tip^=node3]")), "node3 (dgx-h100)");
  },
  nvl72(page) {
    says(sectionOf(page, "Limits"), "120 kW of 140 kW");
    says(one(page, "header"), "Of the capital, 100 % rests on stock prices");
    says(one(page, "header"), "of the time rests on assumed figures");
  },
  unpowered(page) {
    says(one(page, "h1"), ": at least");
    says(one(page, ".alert"), "No power figure");
  },
  markupPlan: (page) => says(one(sectionOf(page, "Floor and racks"), "svg"), "<img src=x>"),
  noFit: (page) => says(one(page, ".alert"), "It does not fit: site_power"),
};

addEventListener("load", () => {
  const failures = [];
  for (const [name, checkPage] of Object.entries(CHECKS)) {
    try {
      checkPage(checkAnyPage(/** @type {HTMLIFrameElement} */ (one(document, `#${name}`))));
    } catch (error) {
      failures.push(`${name}: ${error}`);
    }
  }
  one(document, "#verdict").textContent = failures.length > 0 ? `\n${failures.join("\n")}\n` : "every check passed";
});
