// Numbers and dates along the axes of plot.js.

/* exported OrreryTicks */
const OrreryTicks = (() => {
  "use strict";

  function format(value, digits = 6) {
    const rounded = Number(value.toPrecision(digits));
    const size = Math.abs(rounded);
    return size !== 0 && (size >= 1e6 || size < 1e-3) ? rounded.toExponential().replace("+", "") : `${rounded}`;
  }

  const formatTick = (value) => format(value, 14);

  const MS_PER_DAY = 86400e3;

  /** As in 2024-03-01 12:30, without the fields that are 0. */
  function formatDate(days) {
    const date = new Date(Math.round(days * MS_PER_DAY));
    if (Number.isNaN(date.getTime())) return format(days);
    return date.toISOString().replace(/(T00:00:00\.000|:00\.000|\.000)?Z$/, "").replace("T", " ");
  }

  /** Round dates or times that are at least `least` days apart. Weeks start on Mondays, such as day 4. */
  function dateTicks(low, high, least) {
    const seconds = [0.001, 0.01, 0.1, 1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200];
    const steps = [...seconds.map((step) => step * 1e3), ...[1, 2, 7, 14].map((days) => days * MS_PER_DAY)];
    const step = steps.find((ms) => ms >= least * MS_PER_DAY);
    const ticks = [];
    if (step) {
      const origin = step > 2 * MS_PER_DAY ? 4 * MS_PER_DAY : 0;
      const first = origin + step * Math.ceil((low * MS_PER_DAY - origin) / step);
      for (let ms = first; ms <= high * MS_PER_DAY; ms += step) ticks.push(ms / MS_PER_DAY);
      return ticks;
    }
    const months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000].find((count) => 30 * count >= least) ?? 24000;
    const start = months * Math.floor((12 * new Date(low * MS_PER_DAY).getUTCFullYear()) / months);
    const dayOf = (month) => new Date(0).setUTCFullYear(0, month) / MS_PER_DAY;
    for (let month = start; dayOf(month) <= high; month += months) ticks.push(dayOf(month));
    return ticks.filter((tick) => tick >= low);
  }

  /** Years, months or days if all ticks are such. Among times, a midnight or else the first shows the date. */
  function dateLabels(ticks) {
    const texts = ticks.map(formatDate);
    const common = [/-01-01$/, /-01$/].find((end) => texts.length > 1 && texts.every((text) => end.test(text)));
    if (common && ticks.every(Number.isInteger)) return texts.map((text) => text.replace(common, ""));
    const dated = ticks.some(Number.isInteger) ? -1 : 0;
    return texts.map((text, i) => (i === dated ? text.replace(" ", "\n") : text.replace(/.* /, "")));
  }

  /** Evenly spaced decades or, over a short range, what lies between them too. */
  function logarithmicTicks(low, high) {
    const decades = Math.log10(high) - Math.log10(low);
    if (decades < 1) return linearTicks(low, high, (high - low) / 8);
    const factors = decades < 2.5 ? [1, 2, 5] : [1];
    const step = Math.ceil(decades / 9);
    const ticks = [];
    for (let power = step * Math.floor(Math.log10(low) / step); power <= Math.log10(high) + 1e-9; power += step) {
      ticks.push(...factors.map((factor) => Number(`${factor}e${power}`)));
    }
    return ticks.filter((tick) => tick >= low * (1 - 1e-9) && tick <= high * (1 + 1e-9));
  }

  /**
   * Multiples of 1, 2 or 5 times a power of ten that are at least `least` apart.
   * @type {(low: number, high: number, least: number) => number[]}
   */
  function linearTicks(low, high, least) {
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  }

  /** The pixels that the widest label of these takes. */
  const widthOf = (labels) => 7 * Math.max(0, ...labels.map((label) => label.length));

  /** The ticks of a scale that is so many pixels long. Along x, the labels must fit side by side. */
  function ticksOf({ logarithmic, whole, dates }, low, high, pixels, isUpright) {
    const span = (space) => ((high - low) * space) / Math.max(pixels, 2 * space);
    if (dates) return dateTicks(low, high, span(isUpright ? 40 : 90));
    if (logarithmic) return logarithmicTicks(low, high);
    const spaced = (space) => linearTicks(low, high, Math.max(span(space), whole ? 1 : 0));
    return spaced(isUpright ? 40 : Math.max(70, widthOf(spaced(70).map(formatTick)) + 20));
  }

  return { format, formatTick, formatDate, dateLabels, linearTicks, ticksOf, widthOf };
})();
