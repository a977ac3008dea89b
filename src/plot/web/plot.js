// Draws Orrery's figures in a browser. uPlot gives the axes, the cursor and zooming. The layers are painted here,
// because uPlot's own series must share one rising x.
//
// A figure is the JSON of plot::Scene:
//   figure  {title, x: scale, y: scale, aspect: width/height or null, image or null, layers: [layer]}
//   scale   {label, range: [low, high], logarithmic, reversed, whole, dates}
//           With dates, its values are days since 1970.
//   layer   {label, colour, opacity, lineWidth, dotRadius, areas: [{x, low, high}], lines: [{x, y}], dots: {x, y}}
//           A page may add dash: [length], as for a canvas.
//   image   {rows, columns, values: by row from the top with null for no data, x: [low, high], y: [low, high],
//            colours: scale, stops: [colour]}

/* global uPlot */
/* exported OrreryPlot */
const OrreryPlot = (() => {
  "use strict";

  const AXES = { width: 100, height: 62 }; // The room around the plotting area, in pixels
  const REACH = 24; // How near to a point the cursor must be to read it

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  function format(value, digits = 6) {
    const rounded = Number(value.toPrecision(digits));
    const size = Math.abs(rounded);
    return size !== 0 && (size >= 1e6 || size < 1e-3) ? rounded.toExponential().replace("+", "") : `${rounded}`;
  }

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
    const factors = decades < 1 ? [1, 1.5, 2, 3, 4, 5, 6, 7, 8, 9] : decades < 2.5 ? [1, 2, 5] : [1];
    const step = Math.ceil(decades / 9);
    const ticks = [];
    for (let power = step * Math.floor(Math.log10(low) / step); power <= Math.log10(high) + 1e-9; power += step) {
      ticks.push(...factors.map((factor) => Number(`${factor}e${power}`)));
    }
    return ticks.filter((tick) => tick >= low * (1 - 1e-9) && tick <= high * (1 + 1e-9));
  }

  function bitmapOf({ rows, columns, values, colours, stops }) {
    const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
    const pixels = new ImageData(columns, rows);
    const rgb = stops.map((stop) => [1, 3, 5].map((at) => parseInt(stop.slice(at, at + 2), 16)));
    const [low, high] = colours.range;
    values.forEach((value, cell) => {
      if (value === null) return;
      const place = Math.min(Math.max((value - low) / (high - low), 0), 1) * (rgb.length - 1);
      const stop = Math.min(Math.floor(place), rgb.length - 2);
      for (let c = 0; c < 3; c++) {
        pixels.data[4 * cell + c] = rgb[stop][c] + (place - stop) * (rgb[stop + 1][c] - rgb[stop][c]);
      }
      pixels.data[4 * cell + 3] = 255;
    });
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    return canvas;
  }

  /** A line in pixels, and its length. Of neighbours in one column it keeps the ends and the extremes. */
  function outlineOf({ x, y }, toX, toY) {
    const path = new Path2D();
    let length = 0;
    let previous = null;
    for (let first = 0, last = 0; first < x.length; first = ++last) {
      const column = Math.floor(toX(x[first]));
      let [low, high] = [first, first];
      while (last + 1 < x.length && Math.floor(toX(x[last + 1])) === column) {
        if (y[++last] < y[low]) low = last;
        if (y[last] > y[high]) high = last;
      }
      for (const i of new Set([first, Math.min(low, high), Math.max(low, high), last])) {
        const point = [toX(x[i]), toY(y[i])];
        if (previous) length += Math.hypot(point[0] - previous[0], point[1] - previous[1]);
        path.lineTo(...(previous = point));
      }
    }
    return { path, length };
  }

  function paintLayer(context, layer, toX, toY) {
    const trace = (xs, ys) => xs.forEach((x, i) => context.lineTo(toX(x), toY(ys[i])));
    context.fillStyle = context.strokeStyle = layer.colour;
    context.globalAlpha = layer.opacity;
    context.lineJoin = "round";
    for (const { x, low, high } of layer.areas) {
      context.beginPath();
      trace(x, high);
      trace([...x].reverse(), [...low].reverse());
      context.fill();
    }
    const dash = (layer.dash || []).map((length) => length * uPlot.pxRatio);
    for (const line of layer.lines) {
      const { path, length } = outlineOf(line, toX, toY);
      // A tangle is clearer as a hairline, which browsers also draw a hundred times faster.
      const isTangle = length > 25 * context.canvas.width;
      context.lineWidth = isTangle ? 1 : layer.lineWidth * uPlot.pxRatio;
      context.setLineDash(isTangle ? [] : dash);
      context.stroke(path);
    }
    layer.dots.x.forEach((x, i) => {
      context.beginPath();
      context.arc(toX(x), toY(layer.dots.y[i]), layer.dotRadius * uPlot.pxRatio, 0, 2 * Math.PI);
      context.fill();
    });
  }

  /** One figure in `host`. Its colours come from the CSS variables --ink, --muted and --grid. */
  return class {
    constructor(host, figure) {
      this.host = host;
      this.hidden = new Set(); // Colours, so that a band and its paths go with their curve
      this.title = element("div", "plot-title");
      this.area = element("div", "plot-area");
      this.legend = element("div", "plot-legend");
      this.readout = element("div", "plot-readout");
      host.classList.add("plot");
      host.append(this.title, this.area, this.legend, this.readout);
      this.show(figure);
      new ResizeObserver(() => requestAnimationFrame(() => this.chart.setSize(this.size()))).observe(host);
    }

    /** Replaces the figure. A zoomed view is kept while the axes stay the same. */
    show(figure) {
      const axes = JSON.stringify([figure.x, figure.y].map((scale) => ({ ...scale, range: null })));
      this.figure = figure;
      this.bitmap = figure.image && bitmapOf(figure.image);
      this.title.textContent = figure.title;
      const keys = figure.layers.map(({ label, colour, areas, lines }) => [label, colour, areas.length, lines.length]);
      if (figure.image || `${keys}` !== this.keys) this.fillLegend();
      this.keys = figure.image ? null : `${keys}`;
      if (axes !== this.axes) {
        this.axes = axes;
        this.createChart();
      }
      this.zoom(this.view);
    }

    /** Call after a change of theme. */
    redraw() {
      this.chart.redraw(false, true);
    }

    /** Shows {x: [low, high], y: [low, high]}, or everything for null. */
    zoom(view) {
      this.view = view;
      this.chart.batch(() => {
        for (const key of ["x", "y"]) {
          const [min, max] = view ? view[key] : this.figure[key].range;
          this.chart.setScale(key, { min, max });
        }
      });
    }

    /** The pixels that the plot may take, with its axes. */
    room() {
      const width = this.host.clientWidth;
      return { width, height: Math.min(Math.max(0.45 * (width - AXES.width), 200), 400) + AXES.height };
    }

    size() {
      const { aspect } = this.figure;
      const room = this.room();
      const width = Math.max(room.width - AXES.width, 120);
      const height = Math.max(room.height - AXES.height, 60);
      const fitted = aspect ? Math.min(width, height * aspect) : width;
      return {
        width: Math.round(fitted + AXES.width),
        height: Math.round((aspect ? fitted / aspect : height) + AXES.height),
      };
    }

    createChart() {
      const themed = (name) => () => getComputedStyle(this.host).getPropertyValue(name);
      const font = `12px ${getComputedStyle(this.host).fontFamily}`;
      const scale = (key) => ({
        time: false,
        auto: false,
        distr: this.figure[key].logarithmic ? 3 : 1,
        dir: this.figure[key].reversed ? -1 : 1,
        range: () => (this.view ? this.view[key] : this.figure[key].range),
      });
      const axis = ({ label, logarithmic, whole, dates }, size, space) => ({
        label,
        size,
        space,
        labelSize: 20,
        font,
        labelFont: `600 ${font}`,
        stroke: themed("--muted"),
        grid: { show: !this.figure.image, stroke: themed("--grid"), width: 1 },
        ticks: { stroke: themed("--muted"), width: 1, size: 4 },
        border: { show: true, stroke: themed("--muted"), width: 1 },
        filter: (_, ticks) => ticks,
        values: (_, ticks) => ticks.map((tick) => format(tick, 12)),
        ...(whole && { incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5, 1e6, 1e7] }),
        ...(logarithmic && { splits: (_, __, low, high) => logarithmicTicks(low, high) }),
        ...(dates && {
          size: size + 20,
          splits: (chart, index, low, high) => {
            const room = (index === 0 ? chart.bbox.width / 90 : chart.bbox.height / 40) / uPlot.pxRatio;
            return dateTicks(low, high, (high - low) / Math.max(room, 2));
          },
          values: (_, ticks) => dateLabels(ticks),
        }),
      });
      const options = {
        ...this.size(),
        padding: [10, this.figure.x.dates ? 36 : 20, 0, 0],
        legend: { show: false },
        scales: { x: scale("x"), y: scale("y") },
        axes: [axis(this.figure.x, 32, 70), axis(this.figure.y, 60, 40)],
        series: [{}, { paths: () => null, points: { show: false } }],
        cursor: {
          points: { show: false },
          drag: { x: true, y: true, uni: 20, dist: 4, setScale: false },
          bind: { dblclick: () => () => this.zoom(null) },
        },
        hooks: {
          draw: [(chart) => this.paint(chart)],
          setSelect: [(chart) => this.zoomToSelection(chart)],
          setCursor: [(chart) => (this.readout.textContent = this.readAt(chart))],
        },
      };
      if (this.chart) this.chart.destroy();
      this.view = null;
      this.chart = new uPlot(options, [this.figure.x.range, this.figure.y.range], this.area);
    }

    zoomToSelection(chart) {
      const { left, top, width, height } = chart.select;
      if (width === 0 || height === 0) return;
      const between = (key, ...ends) => ends.map((end) => chart.posToVal(end, key)).sort((a, b) => a - b);
      chart.setSelect({ width: 0, height: 0 }, false);
      this.zoom({ x: between("x", left, left + width), y: between("y", top, top + height) });
    }

    visibleLayers() {
      return this.figure.layers.filter((layer) => !this.hidden.has(layer.colour));
    }

    paint(chart) {
      const { ctx: context, bbox: box } = chart;
      const toX = (x) => chart.valToPos(x, "x", true);
      const toY = (y) => chart.valToPos(y, "y", true);
      context.save();
      context.beginPath();
      context.rect(box.left, box.top, box.width, box.height);
      context.clip();
      if (this.bitmap) {
        const [left, right] = this.figure.image.x.map(toX);
        const ends = this.figure.image.y.map(toY);
        context.imageSmoothingEnabled = false;
        context.drawImage(this.bitmap, left, Math.min(...ends), right - left, Math.abs(ends[1] - ends[0]));
      }
      for (const layer of this.visibleLayers()) paintLayer(context, layer, toX, toY);
      context.restore();
    }

    /** Describes the point or cell under the cursor. */
    readAt(chart) {
      const { left, top } = chart.cursor;
      if (!(left >= 0)) return "";
      let best = { distance: REACH, label: "", x: chart.posToVal(left, "x"), y: chart.posToVal(top, "y") };
      for (const { label, lines, dots } of this.visibleLayers()) {
        for (const points of [...lines, dots]) {
          points.x.forEach((x, i) => {
            const across = chart.valToPos(x, "x") - left;
            if (Math.abs(across) > best.distance) return;
            const distance = Math.hypot(across, chart.valToPos(points.y[i], "y") - top);
            if (distance < best.distance) best = { distance, label, x, y: points.y[i] };
          });
        }
      }
      if (this.figure.image && best.distance === REACH) return this.readCell(best);
      const named = (label, key) =>
        (label ? `${label} = ` : "") + (this.figure[key].dates ? formatDate : format)(best[key]);
      return `${named(this.figure.x.label, "x")},   ${named(best.label || this.figure.y.label, "y")}`;
    }

    readCell({ x, y }) {
      const { image } = this.figure;
      const along = (value, [low, high]) => (value - low) / (high - low);
      const column = Math.floor(along(x, image.x) * image.columns);
      const row = Math.floor((this.figure.y.reversed ? along(y, image.y) : 1 - along(y, image.y)) * image.rows);
      if (row < 0 || row >= image.rows || column < 0 || column >= image.columns) return "";
      const value = image.values[row * image.columns + column];
      const place = this.figure.y.whole ? [y, x].map(Math.round) : [x, y].map((at) => format(at));
      return `(${place.join(", ")})    ${value === null ? "no data" : format(value)}`;
    }

    fillLegend() {
      const { layers, image } = this.figure;
      this.legend.replaceChildren(...layers.filter(({ label }) => label).map((layer) => this.legendEntry(layer)));
      if (!image) return;
      const strip = element("span", "plot-strip");
      strip.style.background = `linear-gradient(to right, ${image.stops.join(", ")})`;
      const [low, high] = image.colours.range.map((end) => element("span", "", format(end, 3)));
      this.legend.append(element("b", "", image.colours.label), low, strip, high);
    }

    legendEntry({ label, colour, opacity, areas, lines }) {
      const key = element("span", `plot-key ${areas.length ? "area" : lines.length ? "line" : "dot"}`);
      Object.assign(key.style, { background: colour, opacity: areas.length ? opacity : 1 });
      const button = element("button", "", label);
      button.prepend(key);
      button.dataset.colour = colour;
      const mark = (entry) => entry.setAttribute("aria-pressed", !this.hidden.has(entry.dataset.colour));
      mark(button);
      button.onclick = () => {
        if (!this.hidden.delete(colour)) this.hidden.add(colour);
        this.legend.querySelectorAll("button").forEach(mark);
        this.redraw();
      };
      return button;
    }
  };
})();
