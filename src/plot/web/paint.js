// Puts the layers and images of plot.js on a canvas. toX and toY take values to its pixels.

/* global uPlot */
/* exported OrreryPaint */
const OrreryPaint = (() => {
  "use strict";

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

  /**
   * A line in pixels, and its length. Of neighbours in one column, or beyond one side of the canvas, it keeps the
   * ends and the extremes.
   */
  function outlineOf({ x, y }, toX, toY, width) {
    const path = new Path2D();
    const columnOf = (i) => Math.min(Math.max(Math.floor(toX(x[i])), -1), width);
    let length = 0;
    let previous = null;
    for (let first = 0, last = 0; first < x.length; first = ++last) {
      const column = columnOf(first);
      let [low, high] = [first, first];
      while (last + 1 < x.length && columnOf(last + 1) === column) {
        if (y[++last] < y[low]) low = last;
        if (y[last] > y[high]) high = last;
      }
      for (const i of first === last ? [first] : [first, Math.min(low, high), Math.max(low, high), last]) {
        const point = [toX(x[i]), toY(y[i])];
        if (previous && column >= 0 && column < width) {
          length += Math.hypot(point[0] - previous[0], point[1] - previous[1]);
        }
        path.lineTo(...(previous = point));
      }
    }
    return { path, length };
  }

  /** The smallest are squares, which look the same and are drawn much faster. A dashed layer has rings. */
  function paintDots(context, { dots, dotRadius, dash }, toX, toY) {
    const radius = dotRadius * uPlot.pxRatio;
    context.lineWidth = uPlot.pxRatio;
    context.setLineDash([]);
    dots.x.forEach((value, i) => {
      const [x, y] = [toX(value), toY(dots.y[i])];
      if (dotRadius < 1.5) return context.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      return dash ? context.stroke() : context.fill();
    });
  }

  /** One with more slices than pixels is filled by columns, as a jagged polygon is far slower to draw. */
  function paintArea(context, { x, low, high }, toX, toY) {
    if (x.length <= Math.abs(toX(x.at(-1)) - toX(x[0]))) {
      context.beginPath();
      x.forEach((at, i) => context.lineTo(toX(at), toY(high[i])));
      for (let i = x.length - 1; i >= 0; i--) context.lineTo(toX(x[i]), toY(low[i]));
      return context.fill();
    }
    const columns = x.map((at) => Math.floor(toX(at)));
    for (let first = 0, last = 0; first < x.length; first = ++last) {
      while (columns[last + 1] === columns[first]) last++;
      const top = toY(high.slice(first, last + 1).reduce((a, b) => Math.max(a, b)));
      const bottom = toY(low.slice(first, last + 1).reduce((a, b) => Math.min(a, b)));
      const next = columns[last + 1] ?? columns[first] + 1;
      context.fillRect(columns[first], top, next - columns[first], bottom - top);
    }
  }

  /** The columns of the canvas that none of the areas reaches. */
  function outside(areas, toX, { width, height }) {
    const path = new Path2D();
    path.rect(0, 0, width, height);
    for (const { x } of areas) path.rect(toX(x[0]), 0, toX(x.at(-1)) - toX(x[0]), height);
    return path;
  }

  function paintLayer(context, layer, toX, toY) {
    const dash = (layer.dash || []).map((length) => length * uPlot.pxRatio);
    context.fillStyle = context.strokeStyle = layer.colour;
    context.globalAlpha = layer.opacity;
    context.lineJoin = "round";
    if (layer.dash && layer.mark === "line") context.globalAlpha /= 2; // A fill cannot be dashed
    for (const area of layer.areas) paintArea(context, area, toX, toY);
    context.globalAlpha = layer.opacity;
    for (const line of layer.lines) {
      const { path, length } = outlineOf(line, toX, toY, context.canvas.width);
      // A tangle is clearer as a hairline, which browsers also draw a hundred times faster.
      const isTangle = length > 25 * context.canvas.width;
      context.lineWidth = isTangle ? 1 : layer.lineWidth * uPlot.pxRatio;
      context.setLineDash(isTangle ? [] : dash);
      context.save();
      // The strokes of a pale tangle would add up to full strength.
      if (isTangle && layer.dash) context.clip(outside(layer.areas, toX, context.canvas), "evenodd");
      context.stroke(path);
      context.restore();
    }
    paintDots(context, layer, toX, toY);
  }

  return { bitmapOf, paintLayer };
})();
