import { byId, element, setText } from "./dom";
import { downloadImage, downloadPoints } from "./export";
import { type Figure, Plot, withPinned } from "./figure";
import { counterparts, type Pin } from "./pins";
import { type Curve, server } from "./server";

/** Milliseconds before plots are dimmed, so that a quick run neither flickers nor pays for the fading. */
const PATIENCE = 300;

/** The column of plots. */
export class Plots {
  readonly all: Plot[] = [];
  /** What exported files are called, less the extension. */
  stem = "";
  pins: Pin[] = [];
  private figures: Figure[] = [];
  private run = "";
  private dimming = 0;
  private readonly host = byId("plots");

  constructor(private readonly onStart: (curve: Curve) => void) {}

  /** The figures are those of that run. */
  show(figures = this.figures, run = this.run): void {
    this.figures = figures;
    this.run = run;
    while (this.all.length > figures.length) {
      this.all.pop();
      this.host.lastElementChild!.remove();
    }
    this.withPins(figures).forEach((figure, place) => {
      if (place < this.all.length) this.all[place].show(figure);
      else this.addCard(figure);
    });
  }

  withPins(figures: Figure[], isZoomable = false): Figure[] {
    return this.pins.reduceRight((drawn, pin) => {
      const pinned = counterparts(figures, (isZoomable && pin.zoomable) || pin.figures);
      return drawn.map((figure, place) => (pinned[place] ? withPinned(figure, pinned[place], pin.letter) : figure));
    }, figures);
  }

  /** Dims plots that the program, as it stands, did not draw. An empty `reason` says that it did. */
  markStale(reason: string): void {
    const { dataset, classList } = this.host;
    dataset.staleness = this.figures.length > 0 ? reason : "";
    const apply = () => {
      this.dimming = 0;
      if (classList.toggle("stale", dataset.staleness !== ""))
        setText(byId("staleness").firstElementChild!, dataset.staleness!);
    };
    if (dataset.staleness && !classList.contains("stale")) {
      this.dimming ||= window.setTimeout(apply, PATIENCE);
    } else {
      clearTimeout(this.dimming);
      apply();
    }
  }

  private addCard(figure: Figure): void {
    const [surface, tools] = [element("div"), element("div", { className: "tools" })];
    this.host.append(element("figure", { className: "card" }, surface, tools));
    const place = this.all.length;
    const plot = new Plot(surface, figure, {
      detail: (view) => server.detail(this.run, place, view),
      pinnedDetail: () => this.withPins(this.figures, true)[place].layers.filter(({ dash }) => dash),
      start: ([x, y], start) => this.onStart({ x, y, apart: true, start }),
    });
    const tool = (label: string, title: string, onclick: () => void) => element("button", { title, onclick }, label);
    tools.append(
      tool("Fit", "Zoom to the curves. A double click goes back", () => plot.fit()),
      tool("PNG", "Save this plot as an image", () => downloadImage(this.stem, [plot])),
      tool("CSV", "Save the points that this plot draws", () => downloadPoints(this.stem, plot.figure)),
    );
    this.all.push(plot);
  }
}
