// Plots as files for the browser to download.

import { download, formatNumber } from "./dom";
import type { Figure, Plot } from "./figure";

const LINE = 24; // The height of a title or a line of the legend

/** A spreadsheet must not take a label such as `-x` for a formula. */
function cell(label: string): string {
  return `"${label.replace(/^[-=+@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

function rowsOf({ image, layers, x, y, lowerPanels }: Figure): unknown[][] {
  if (image) {
    const length = Math.ceil(image.values.length / image.columns);
    return Array.from({ length }, (_, row) => image.values.slice(row * image.columns, (row + 1) * image.columns));
  }
  const rows = layers.flatMap(({ group: label, mark, lines, dots, areas }) => {
    const edges = (mark === "area" ? areas : []).flatMap((area) =>
      (["low", "high"] as const).map((edge) => ({ name: `${label} ${edge}`, x: area.x, y: area[edge] })),
    );
    const strokes = [...edges, ...[...lines, dots].map((points) => ({ name: label, ...points }))];
    return strokes.flatMap((stroke) => stroke.x.map((at, i) => [cell(stroke.name), at, stroke.y[i]]));
  });
  return [["curve", x.label || "x", (lowerPanels.length === 0 && y.label) || "value"].map(cell), ...rows];
}

export function downloadPoints(stem: string, figure: Figure): void {
  download(
    `${stem}.csv`,
    new Blob(
      rowsOf(figure).map((row) => `${row.join(",")}\n`),
      { type: "text/csv" },
    ),
  );
}

function keysOf(plot: Plot): { label: string; colour: string; dash?: number[] }[] {
  const { image } = plot.figure;
  if (!image) return plot.entries().filter((layer) => plot.visibleLayers().includes(layer));
  const ends = [image.stops[0], image.stops.at(-1)!];
  return ends.map((colour, i) => ({
    colour,
    label: `${image.colours.label} = ${formatNumber(image.colours.range[i], 3)}`,
  }));
}

/** Draws the title, the plot and its legend from `top` down, and returns where they end. */
function paint(context: CanvasRenderingContext2D, plot: Plot, top: number, width: number): number {
  const chart = plot.area.querySelector("canvas")!;
  context.fillText(plot.figure.title, (width - context.measureText(plot.figure.title).width) / 2, top + LINE / 2);
  context.drawImage(chart, (width - chart.clientWidth) / 2, top + LINE, chart.clientWidth, chart.clientHeight);
  let [x, y] = [80, top + chart.clientHeight + 1.5 * LINE];
  for (const { label, colour, dash } of keysOf(plot)) {
    const length = 42 + context.measureText(label).width;
    if (x + length > width) [x, y] = [80, y + LINE];
    context.strokeStyle = colour;
    context.setLineDash(dash ?? []);
    context.stroke(new Path2D(`M${x} ${y}h20`));
    context.fillText(label, x + 26, y);
    x += length;
  }
  return y + LINE;
}

export function downloadImage(stem: string, plots: Plot[]): void {
  if (plots.length === 0) throw new Error("There is no plot to save yet.");
  const style = getComputedStyle(document.body);
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d")!;
  const width = plots[0].area.clientWidth;
  const paintAll = () => {
    Object.assign(context, { fillStyle: style.color, font: style.font, textBaseline: "middle", lineWidth: 3 });
    return plots.reduce((top, plot) => paint(context, plot, top, width), 0);
  };
  const height = paintAll(); // A first pass, to measure
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = style.getPropertyValue("--card");
  context.fillRect(0, 0, width, height);
  paintAll();
  canvas.toBlob((image) => image && download(`${stem}.png`, image));
}
