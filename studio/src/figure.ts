// The figure description, and the class that draws it in reports too: both are in src/plot/web/plot.js.

export type Range = [number, number];

export interface Points {
  x: number[];
  y: number[];
}

export interface Layer {
  label: string;
  group: string;
  panel: number;
  mark: "line" | "dot" | "area";
  colour: string;
  opacity: number;
  lineWidth: number;
  dash?: number[];
  areas: { x: number[]; low: number[]; high: number[] }[];
  lines: Points[];
  dots: Points;
}

export interface Scale {
  label: string;
  range: Range;
  logarithmic: boolean;
}

export interface Figure {
  title: string;
  x: Scale;
  y: Scale;
  lowerPanels: Scale[];
  aspect: number | null;
  image: { columns: number; values: (number | null)[]; stops: string[]; colours: Scale } | null;
  layers: Layer[];
  legend: boolean;
  moreDetail: boolean;
  states: string[];
}

/** The part of a figure that is looked at. Over stacked panels, y runs from 0 to 1. */
export interface View {
  x: Range;
  y: Range;
}

declare class OrreryPlot {
  constructor(host: HTMLElement, figure: Figure);
  figure: Figure;
  host: HTMLElement;
  area: HTMLElement;
  view: View | null;
  chart: {
    over: HTMLElement;
    setSize(size: { width: number; height: number }): void;
    posToVal(position: number, axis: "x" | "y"): number;
  };
  show(figure: Figure): void;
  redraw(): void;
  zoom(view: View | null): void;
  room(): { width: number; height: number };
  size(): { width: number; height: number };
  visibleLayers(): Layer[];
  entries(): Layer[];
}

/** Those of the pins, from A on. */
const DASHES = [
  [6, 4],
  [2, 3],
  [10, 3, 2, 3],
  [14, 6],
  [2, 8],
  [10, 3, 2, 3, 2, 3],
  [6, 3, 6, 10],
  [2, 3, 2, 10],
];

function widened(scale: Scale, { range }: Scale): Scale {
  return { ...scale, range: [Math.min(scale.range[0], range[0]), Math.max(scale.range[1], range[1])] };
}

/** Puts a pinned figure's curves behind the present ones, each on the panel that has its namesake. */
export function withPinned(figure: Figure, pinned: Figure, letter: string): Figure {
  const panels = [figure.y, ...figure.lowerPanels];
  const scales = [pinned.y, ...pinned.lowerPanels];
  const named = (name: string) => name && `${name} (${letter})`;
  const layers = pinned.layers.map((layer) => {
    const namesake = figure.layers.find(({ group }) => group && group === layer.group);
    const panel = namesake?.panel ?? Math.min(layer.panel, panels.length - 1);
    // A curve that has changed panels must not bring along the range of its old neighbours.
    const range = scales.length === panels.length ? scales[layer.panel].range : extentOf([layer], "y", panels[panel]);
    panels[panel] = widened(panels[panel], { ...panels[panel], range });
    return {
      ...layer,
      label: named(layer.label),
      group: named(layer.group),
      panel,
      opacity: 0.6 * layer.opacity,
      lineWidth: 0.8 * layer.lineWidth,
      dash: DASHES[(letter.charCodeAt(0) - 65) % DASHES.length],
    };
  });
  const [y, ...lowerPanels] = panels;
  return {
    ...figure,
    x: widened(figure.x, pinned.x),
    y,
    lowerPanels,
    layers: [...layers, ...figure.layers],
    legend: true,
  };
}

/** With a margin, or the scale's own range if the layers have none. */
function extentOf(layers: Layer[], axis: "x" | "y", { range, logarithmic }: Scale): Range {
  const columns = layers.flatMap(({ areas, lines, dots }) => [
    ...areas.flatMap(({ x, low, high }) => (axis === "x" ? [x] : [low, high])),
    ...[...lines, dots].map((points) => points[axis]),
  ]);
  let [low, high] = [Infinity, -Infinity];
  for (const value of columns.flat()) [low, high] = [Math.min(low, value), Math.max(high, value)];
  const margin = logarithmic ? 0 : 0.03 * (high - low);
  return low < high ? [low - margin, high + margin] : range;
}

/** What a plot may ask of the run that made its figure. */
export interface Origin {
  detail(view: View): Promise<Figure | null>;
  /** The pinned layers, with all the detail that they have. */
  pinnedDetail(): Layer[];
  /** Starts a run from a point of a phase portrait. */
  start(states: string[], point: [number, number]): void;
}

const DOUBLE_CLICK = 300; // Milliseconds

/** A plot that fills its host. The base's constructor calls `show`, so the fields have no initialisers. */
export class Plot extends OrreryPlot {
  /** As it was given. `figure` has the `detail` in place of its present run's layers. */
  declare private whole: Figure;
  declare private detail: Layer[] | undefined;
  declare private isFetching: boolean | undefined;
  declare private click: number | undefined;

  constructor(
    host: HTMLElement,
    figure: Figure,
    private readonly origin: Origin,
  ) {
    super(host, figure);
    new ResizeObserver(() => this.chart.setSize(this.size())).observe(this.area);
    this.area.onclick = (event) => this.noteClick(event);
  }

  show(figure: Figure): void {
    this.whole = figure;
    this.host.parentElement!.style.setProperty("--lower-panels", `${figure.lowerPanels.length}`);
    this.host.classList.toggle("portrait", figure.states.length > 0);
    this.area.title = figure.states.length > 0 ? "Click to start a run from there" : "";
    super.show(figure);
  }

  /** The detail of a view stays until that of a newer figure has come, so that nothing flickers. */
  zoom(view: View | null): void {
    if (!view || view !== this.view || !this.whole.moreDetail) this.detail = undefined;
    this.useDetail(view);
    super.zoom(view);
    if (view && this.whole.moreDetail && !this.isFetching) void this.fetchDetail(view);
  }

  private useDetail(view: View | null): void {
    const { whole, detail } = this;
    const own = detail ?? whole.layers.filter(({ dash }) => !dash);
    this.figure = view ? { ...whole, layers: [...this.origin.pinnedDetail(), ...own] } : whole;
  }

  private async fetchDetail(view: View): Promise<void> {
    const { whole } = this;
    this.isFetching = true;
    // The status line tells when the server is gone.
    const detailed = await this.origin.detail(view).catch(() => null);
    this.isFetching = false;
    if (view === this.view && this.whole.moreDetail) {
      this.detail = detailed?.layers;
      this.useDetail(view);
      this.redraw();
    }
    if (view !== this.view || whole !== this.whole) this.zoom(this.view);
  }

  /** In a zoomed view it may be half of the double click that goes back. */
  private noteClick({ target, detail: count, offsetX, offsetY }: MouseEvent): void {
    const { states } = this.figure;
    clearTimeout(this.click);
    if (states.length === 0 || target !== this.chart.over || count > 1) return;
    const valueAt = (position: number, axis: "x" | "y") => {
      const [value, next] = [position, position + 1].map((pixel) => this.chart.posToVal(pixel, axis));
      const decade = 10 ** Math.floor(Math.log10(Math.abs(next - value)));
      return Number((Math.round(value / decade) * decade).toPrecision(15));
    };
    const point: [number, number] = [valueAt(offsetX, "x"), valueAt(offsetY, "y")];
    this.click = window.setTimeout(() => this.origin.start(states, point), this.view ? DOUBLE_CLICK : 0);
  }

  room(): { width: number; height: number } {
    return { width: this.area.clientWidth, height: this.area.clientHeight };
  }

  /** Zooms to the visible curves, whatever `scale` the program has set. */
  fit(): void {
    const [x, y] = (["x", "y"] as const).map((axis) => extentOf(this.visibleLayers(), axis, this.figure[axis]));
    this.zoom({ x, y: this.figure.lowerPanels.length > 0 ? [0, 1] : y });
  }
}
