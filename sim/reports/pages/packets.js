// What the packets of a run have met.

/**
 * @typedef {{name: string, receiver: boolean, mean_wait_s: number, longest_queue_bytes: number, buffer_bytes: number,
 *   stalled: number, drops: number}} Port
 * @typedef {{sent: number, train: number, marked: number, dropped: number, resent: number, stalled_s: number,
 *   stalled_links: number, queues: Port[], stalls: Port[], roots: (Port & {caused_s: number})[]}} Packets
 */

const SHOWN_PORTS = 6;

/** @type {(packets: Packets) => Content} */
function queueSection({ queues, ...packets }) {
  const rows = queues.slice(0, SHOWN_PORTS).map((port) => bar(port.name, port.mean_wait_s, [time(port.mean_wait_s),
    port.longest_queue_bytes > 0 && `up to ${quantity(port.longest_queue_bytes, "size")}`,
    port.drops > 0 && `${quantity(port.drops)} dropped`].filter(Boolean).join(" · "), ORANGE));
  const counts = Object.entries({ "marked by ECN": packets.marked, dropped: packets.dropped, "sent again": packets.resent })
    .filter(([, count]) => count > 0).map(([what, count]) => `, ${quantity(count)} ${what}`);
  return section("Where packets waited longest, on average", rows.length > 0 ? bars(rows) : remark("No packet waited."),
    remark(`${counted(packets.sent, packets.train > 1 ? "train" : "packet")} sent${counts.join("")}.`));
}

/** @type {(packets: Packets | undefined) => Content} */
function packetSections(packets) {
  if (!packets) return null;
  const stalls = packets.stalls.filter((port) => port.stalled > NEGLIGIBLE).slice(0, SHOWN_PORTS).map((port) =>
    bar(port.name, port.stalled, `${percent(port.stalled)} of the run`, RED, `${port.name}: a buffer of ${quantity(port.buffer_bytes, "size")}`));
  const roots = packets.roots.filter((port) => port.caused_s > NEGLIGIBLE * packets.stalled_s).slice(0, SHOWN_PORTS).map((port) =>
    bar(port.receiver ? `the receiver ${port.name}` : port.name, port.caused_s, `${percent(port.caused_s / packets.stalled_s)} of all stalls`, RED));
  return [queueSection(packets), stalls.length > 0 && beside(
    section("Where back pressure began", bars(roots, packets.stalled_s)),
    section("Links stalled for want of room", bars(stalls, 1), remark(`${counted(packets.stalled_links, "link")} stalled in all.`)))];
}
