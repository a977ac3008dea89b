// Draws Orrery's figures in a browser. uPlot gives the axes, the cursor and zooming. The layers are painted here,
// because uPlot's own series must share one rising x.
//
// A figure is the JSON of plot::Scene:
//   figure  {title, x: scale, y: scale, lowerPanels: [scale], aspect: width/height or null, image or null,
//            layers: [layer], legend, moreDetail, states: [name]}
//           y is the axis of the top panel. Without legend, the axes say all that it would. With moreDetail, a
//           narrower view has more to show. A phase portrait has two states.
//   scale   {label, range: [low, high], logarithmic, reversed, whole, dates}
//           With dates, its values are days since 1970.
//   layer   {label, group, panel, mark: "line", "dot" or "area", colour, opacity, lineWidth, dotRadius,
//            areas: [{x, low, high}], lines: [{x, y}], dots: {x, y}, edges, heights}
//           group is the label of the layer that it belongs to. Bar i spans edges i and i + 1.
//           A page may add dash: [length], as for a canvas.
//   image   {rows, columns, values: by row from the top with null for no data, x: [low, high], y: [low, high],
//            colours: scale, stops: [colour]}

/* global uPlot, OrreryPaint, OrreryTicks */
/* exported OrreryPlot */
const OrreryPlot = (() => {
  "use strict";

  const { bitmapOf, paintLayer } = OrreryPaint;
  const { format, formatTick, formatDate, dateLabels, linearTicks, ticksOf, widthOf } = OrreryTicks;

  const AXES = { width: 100, height: 62 }; // The room around the plotting area, in pixels
  const REACH = 24; // How near to a point the cursor must be to read it
  const GAP = 0.05; // Between panels, as a share of the height

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  /** Layers are hidden together if they share this. */
  const keyOf = ({ group, colour, dash }) => `${group || colour} ${dash}`;

  /** A bar, or a slice of a band, in words. It is empty if the layer has none at that place. */
  function readArea({ label, mark, edges, heights, areas }, { x, y }, names) {
    const bar = edges.findIndex((edge, i) => edge <= x && x < edges[i + 1]);
    if (bar >= 0) return `${label}: ${names.x(edges[bar])} to ${names.x(edges[bar + 1])},   ${names.y(heights[bar])}`;
    for (const area of mark === "area" && edges.length === 0 ? areas : []) {
      const i = area.x.findIndex((at) => at >= x);
      if (i > 0 && y >= area.low[i] && y <= area.high[i]) {
        return `${names.at(area.x[i])},   ${label} = ${format(area.low[i])} to ${format(area.high[i])}`;
      }
    }
    return "";
  }

  /**
   * One figure in `host`. Its colours come from the CSS variables --ink, --muted and --grid.
   * Stacked panels share one chart, whose y then runs from 0 to 1.
   */
  return class {
    constructor(host, figure) {
      this.host = host;
      this.hidden = new Set();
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
      this.figure = figure;
      this.panels = [figure.y, ...figure.lowerPanels];
      this.scales = { x: figure.x, y: this.isStacked ? { label: " ", range: [0, 1] } : figure.y };
      const kindOf = (scale) => ({ ...scale, range: null, label: scale === figure.x && scale.label });
      const axes = JSON.stringify([figure.x, ...this.panels].map(kindOf));
      this.bitmap = figure.image && bitmapOf(figure.image);
      this.title.textContent = figure.title;
      const keys = this.entries().map(({ label, colour, mark, dash }) => [label, colour, mark, dash]);
      if (figure.image || `${keys}` !== this.keys) this.fillLegend();
      this.keys = figure.image ? null : `${keys}`;
      if (axes !== this.axes) {
        this.axes = axes;
        this.createChart();
      }
      this.zoom(this.view);
    }

    get isStacked() {
      return this.panels.length > 1;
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
          const [min, max] = view ? view[key] : this.scales[key].range;
          this.chart.setScale(key, { min, max });
        }
      });
    }

    /** The pixels that the plot may take, with its axes. */
    room() {
      const width = this.host.clientWidth;
      const height = Math.min(Math.max(0.45 * (width - AXES.width), 200), 400);
      return { width, height: Math.max(height, 140 * this.panels.length) + AXES.height };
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
        distr: this.scales[key].logarithmic ? 3 : 1,
        dir: this.scales[key].reversed ? -1 : 1,
        range: () => (this.view ? this.view[key] : this.scales[key].range),
      });
      const axis = (scale, isUpright) => ({
        label: scale.label,
        size: (_, labels) => {
          const least = (isUpright ? 60 : 32) + (scale.dates ? 20 : 0);
          return isUpright && !scale.dates ? Math.max(least, widthOf(labels ?? []) + 12) : least;
        },
        // uPlot draws no axis unless it finds a step among these, which `splits` then ignores.
        incrs: (_, __, low, high) => [Math.max(high - low, 5)],
        space: 1,
        labelSize: 20,
        font,
        labelFont: `600 ${font}`,
        stroke: themed("--muted"),
        grid: { show: !this.figure.image, stroke: themed("--grid"), width: 1 },
        ticks: { stroke: themed("--muted"), width: 1, size: 4 },
        border: { show: true, stroke: themed("--muted"), width: 1 },
        filter: (_, ticks) => ticks,
        splits: ({ bbox }, _, low, high) =>
          ticksOf(scale, low, high, (isUpright ? bbox.height : bbox.width) / uPlot.pxRatio, isUpright),
        values: (_, ticks) => (scale.dates ? dateLabels(ticks) : ticks.map(formatTick)),
      });
      // The labels of y are painted with the layers, as each panel has its own.
      const upright = {
        ...axis({ ...this.scales.y, label: " " }, true),
        ...(this.isStacked && {
          border: { show: false },
          splits: (chart) => this.stackedTicks(chart).map(({ place }) => place),
          values: (chart) => this.stackedTicks(chart).map(({ value }) => formatTick(value)),
        }),
      };
      const options = {
        ...this.size(),
        padding: [10, this.figure.x.dates ? 36 : 20, 0, 0],
        legend: { show: false },
        scales: { x: scale("x"), y: scale("y") },
        axes: [axis(this.figure.x, false), upright],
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
      this.chart = new uPlot(options, [this.scales.x.range, this.scales.y.range], this.area);
    }

    /** The stretch of the chart's y that a panel takes. */
    spanOf(panel) {
      if (!this.isStacked) return [-Infinity, Infinity];
      const pitch = (1 + GAP) / this.panels.length;
      return [1 + GAP - (panel + 1) * pitch, 1 - panel * pitch];
    }

    /** Takes a value on a panel to the chart's y, and back. */
    mappingOf(panel) {
      if (!this.isStacked) return { place: (value) => value, value: (place) => place };
      const [[bottom, top], [low, high]] = [this.spanOf(panel), this.panels[panel].range];
      const slope = (top - bottom) / (high - low);
      return { place: (value) => bottom + (value - low) * slope, value: (place) => low + (place - bottom) / slope };
    }

    /** The part of each panel that is in view. */
    panelsInView(chart) {
      const { min, max } = chart.scales.y;
      const parts = this.panels.map((_, panel) => {
        const [bottom, top] = this.spanOf(panel);
        return { panel, bottom: Math.max(bottom, min), top: Math.min(top, max) };
      });
      return parts.filter(({ bottom, top }) => bottom < top);
    }

    stackedTicks(chart) {
      const { min, max } = chart.scales.y;
      const spacing = (22 * uPlot.pxRatio * (max - min)) / chart.bbox.height;
      return this.panelsInView(chart).flatMap(({ panel, bottom, top }) => {
        const { place, value } = this.mappingOf(panel);
        const ticks = linearTicks(value(bottom), value(top), value(bottom + spacing) - value(bottom));
        return ticks.map((tick) => ({ value: tick, place: place(tick) }));
      });
    }

    zoomToSelection(chart) {
      const { left, top, width, height } = chart.select;
      if (width === 0 || height === 0) return;
      const between = (key, ...ends) => ends.map((end) => chart.posToVal(end, key)).sort((a, b) => a - b);
      chart.setSelect({ width: 0, height: 0 }, false);
      this.zoom({ x: between("x", left, left + width), y: between("y", top, top + height) });
    }

    visibleLayers() {
      // Without a legend, nothing could bring a curve back.
      return this.figure.layers.filter((layer) => !this.figure.legend || !this.hidden.has(keyOf(layer)));
    }

    /** The layers that the legend lists. */
    entries() {
      return this.figure.legend ? this.figure.layers.filter(({ label }) => label) : [];
    }

    paint(chart) {
      const { ctx: context, bbox: box } = chart;
      const toX = (x) => chart.valToPos(x, "x", true);
      const toY = (y) => chart.valToPos(y, "y", true);
      for (const { panel, bottom, top } of this.panelsInView(chart)) {
        const { place } = this.mappingOf(panel);
        this.paintAxis(chart, this.panels[panel].label, toY(top), toY(bottom));
        context.save();
        context.beginPath();
        context.rect(box.left, toY(top), box.width, toY(bottom) - toY(top));
        context.clip();
        if (this.bitmap) {
          const [left, right] = this.figure.image.x.map(toX);
          const ends = this.figure.image.y.map(toY);
          context.imageSmoothingEnabled = false;
          context.drawImage(this.bitmap, left, Math.min(...ends), right - left, Math.abs(ends[1] - ends[0]));
        }
        for (const layer of this.visibleLayers()) {
          if (layer.panel === panel) paintLayer(context, layer, toX, (y) => toY(place(y)));
        }
        context.restore();
      }
      const names = this.panels.map(({ label }) => label).join("; ");
      Object.assign(context.canvas, { role: "img", ariaLabel: `${names} against ${this.figure.x.label}` });
    }

    /** The label of a panel, and its edges if there are several. */
    paintAxis({ ctx: context, bbox: box }, label, top, bottom) {
      const style = getComputedStyle(this.host);
      const pixel = uPlot.pxRatio;
      context.save();
      context.fillStyle = style.getPropertyValue("--muted");
      if (this.isStacked) {
        context.fillRect(box.left, Math.round(top), pixel, Math.round(bottom - top));
        context.fillRect(box.left, Math.round(bottom), box.width, pixel);
      }
      context.font = `600 ${12 * pixel}px ${style.fontFamily}`;
      Object.assign(context, { textAlign: "center", textBaseline: "middle" });
      context.translate(12 * pixel, (top + bottom) / 2);
      context.rotate(-Math.PI / 2);
      context.fillText(label, 0, 0, Math.abs(bottom - top) + 10 * pixel);
      context.restore();
    }

    /** The point of those layers that is within `reach` of the cursor, and nearest to it. */
    nearestPoint(chart, layers, reach) {
      const { left, top } = chart.cursor;
      let best = null;
      for (const { group, panel, lines, dots } of layers) {
        const { place } = this.mappingOf(panel);
        for (const points of [...lines, dots]) {
          points.x.forEach((x, i) => {
            const across = chart.valToPos(x, "x") - left;
            if (Math.abs(across) > reach) return;
            const distance = Math.hypot(across, chart.valToPos(place(points.y[i]), "y") - top);
            if (distance < reach) [reach, best] = [distance, { label: group, x, y: points.y[i] }];
          });
        }
      }
      return best;
    }

    /** Describes the point, bar, band or cell under the cursor. */
    readAt(chart) {
      const { left, top } = chart.cursor;
      if (!(left >= 0)) return "";
      const place = chart.posToVal(top, "y");
      const panel = this.panels.filter((_, i) => i > 0 && place <= this.spanOf(i)[1]).length;
      const layers = this.visibleLayers().filter((layer) => layer.panel === panel);
      const cursor = { x: chart.posToVal(left, "x"), y: this.mappingOf(panel).value(place) };
      const text = (scale, value) => (scale.dates ? formatDate : format)(value);
      const named = (scale, value, label = scale.label) => (label ? `${label} = ` : "") + text(scale, value);
      const names = {
        x: (value) => text(this.figure.x, value),
        at: (value) => named(this.figure.x, value),
        y: (value, label) => named(this.panels[panel], value, label || undefined),
      };
      const areas = layers.map((layer) => readArea(layer, cursor, names)).filter(Boolean);
      const point = this.nearestPoint(chart, layers, areas.length > 0 ? REACH / 4 : REACH);
      if (point) return `${names.at(point.x)},   ${names.y(point.y, point.label)}`;
      if (this.figure.image) return this.readCell(cursor);
      if (areas.length > 0 || layers.some(({ edges }) => edges.length > 0)) return areas.join(";   ");
      return `Pointer at (${names.x(cursor.x)}, ${text(this.panels[panel], cursor.y)})`;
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
      const { image } = this.figure;
      this.legend.replaceChildren(...this.entries().map((layer) => this.legendEntry(layer)));
      if (!image) return;
      const strip = element("span", "plot-strip");
      strip.style.background = `linear-gradient(to right, ${image.stops.join(", ")})`;
      const [low, high] = image.colours.range.map((end) => element("span", "", format(end, 3)));
      this.legend.append(element("b", "", image.colours.label), low, strip, high);
    }

    legendEntry(layer) {
      const { label, mark, colour, opacity, dash } = layer;
      const key = element("span", `plot-key ${mark}${dash ? " dashed" : ""}`);
      Object.assign(key.style, { color: colour, opacity: mark === "area" ? opacity : 1 });
      if (dash && mark === "line") {
        let end = 0;
        const stops = dash.map((length, i) => `${i % 2 ? "transparent" : colour} ${end}px ${(end += length)}px`);
        key.style.background = `repeating-linear-gradient(90deg, ${stops})`;
      }
      const button = element("button", "", label);
      button.prepend(key);
      button.dataset.key = keyOf(layer);
      const press = (entry) => entry.setAttribute("aria-pressed", !this.hidden.has(entry.dataset.key));
      press(button);
      button.onclick = () => {
        if (!this.hidden.delete(keyOf(layer))) this.hidden.add(keyOf(layer));
        this.legend.querySelectorAll("button").forEach(press);
        this.redraw();
      };
      return button;
    }
  };
})();
