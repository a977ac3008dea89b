import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { DECAY, expect, type Studio, test } from "./fixture";

const WAVE = "t = 0 | TMAX = 100 | NN = 200001 | drun\nDYNAMIC\nwave = sin(200*PI*t)\ndispt wave\n";
const NODE = `c = 0 | x = 1 | TMAX = 100
portrait x in [-4, 4], y in [-4, 4]
drun
DYNAMIC
d/dt x = c - x
d/dt y = -2*y
`;

/** The points that a plot draws of a curve, as its CSV button gives them. */
async function pointsOf(studio: Studio, curve: string, place = 0): Promise<number[][]> {
  const card = studio.page.locator(".card").nth(place);
  await card.hover();
  const csv = await studio.download(() => card.getByRole("button", { name: "CSV" }).click());
  const rows = `${csv}`.split("\n").filter((row) => row.startsWith(`"${curve}",`));
  return rows.map((row) => row.split(",").slice(-2).map(Number));
}

/** The pixel at those shares of the plot's width and height, from its top left. */
async function pixelAt(page: Page, across: number, down: number): Promise<[number, number]> {
  const { x, y, width, height } = (await page.locator(".u-over").boundingBox())!;
  return [x + across * width, y + down * height];
}

async function zoomTo(page: Page, from: number, to: number): Promise<void> {
  await page.mouse.move(...(await pixelAt(page, from, 0.5)));
  await page.mouse.down();
  await page.mouse.move(...(await pixelAt(page, to, 0.5)), { steps: 3 });
  await page.mouse.up();
}

/** How often a curve rises through 0 between two times. */
function cyclesOf(points: number[][], from: number, to: number): number {
  return points.filter(([t, y], i) => i > 0 && t > from && t <= to && y > 0 && points[i - 1][1] <= 0).length;
}

test("keeps every branch of a large cloud", async ({ studio }) => {
  await studio.open(`for r = 2.8 to 3.9995 step 0.001 | x = 0.4
    for k = 1 to 700 | x = r*x*(1 - x) | if k > 500 then plot r, x | proceed
    next | next`);
  await expect(studio.phase).toContainText("Ended");
  const dots = await pointsOf(studio, "x");
  for (let r = 3.05; r < 3.44; r += 0.01) {
    for (const sign of [-1, 1]) {
      const branch = (r + 1 + sign * Math.sqrt((r - 3) * (r + 1))) / (2 * r);
      expect(dots.some(([x, y]) => Math.hypot(x - r, y - branch) < 0.005)).toBe(true);
    }
  }
});

test("draws the peaks between samples that all fall at one phase", async ({ studio }) => {
  await studio.open("TMAX = 250 | drun\nDYNAMIC\nd/dt i = 2*sgn(0.5 - mod(t, 1))\ndispt i\n");
  await expect(studio.phase).toContainText("Ended");
  expect((await pointsOf(studio, "i")).filter(([, i]) => Math.abs(i - 1) < 1e-3)).toHaveLength(250);
});

test("fetches the detail of a zoomed view, and puts it into a report", async ({ studio, page }) => {
  await studio.open(WAVE);
  await expect(studio.phase).toContainText("Ended");
  await zoomTo(page, 0.49, 0.51);
  await zoomTo(page, 0.4, 0.6);
  await expect.poll(async () => cyclesOf(await pointsOf(studio, "wave"), 49.953, 50.053)).toBe(10);
  await studio.doubleClickPlot();
  expect((await pointsOf(studio, "wave")).at(-1)![0]).toBe(100);

  await studio.press("Export");
  const report = `${await studio.download(() => studio.press(/^Report/))}`;
  const [line] = JSON.parse(/application\/json">(.*?)<\/script>/.exec(report)![1]).layers[0].lines;
  expect(line.x).toHaveLength(200001);
});

test("keeps the detail of a pinned curve", async ({ studio, page }) => {
  await studio.open(`size = 1 | ${WAVE.replace("= sin", "= size*sin")}`);
  await expect(studio.phase).toContainText("Ended");
  await Promise.all([page.waitForResponse(/detail/), studio.press("Pin")]);
  await studio.set("size", 0.5);
  await studio.expectValue("size", 0.5);
  await zoomTo(page, 0.49, 0.51);
  await expect.poll(async () => cyclesOf(await pointsOf(studio, "wave (A)"), 49.953, 50.053)).toBe(10);
});

test("draws a dense pinned curve paler than the present one", async ({ studio }) => {
  await studio.open(`size = 1 | ${WAVE.replace("= sin", "= size*sin")}`);
  await expect(studio.phase).toContainText("Ended");
  await studio.press("Pin");
  await studio.set("size", 0.5);
  const opacityAt = (down: number) =>
    studio.plots.evaluate((canvas: HTMLCanvasElement, down) => {
      const { data } = canvas.getContext("2d")!.getImageData(0.61 * canvas.width, down * canvas.height, 1, 1);
      return data[3] / 255;
    }, down);
  await expect.poll(() => opacityAt(0.12)).toBeCloseTo(0.3, 1);
  expect(await opacityAt(0.4)).toBe(1);
});

test("labels its axes, and stacks signals of very different size", async ({ studio, page }) => {
  await studio.open(DECAY.replace("2*x", "5000*x"));
  await expect(studio.plots).toHaveAccessibleName("x against t");
  await expect(studio.legend).toHaveCount(0);
  await studio.press("Plot y");
  await expect(studio.plots).toHaveAccessibleName("x; y against t");
  const readout = page.locator(".plot-readout");
  await page.mouse.move(...(await pixelAt(page, 0.5, 0.33)));
  await expect(readout).toContainText(/x = 0\.3\d+$/);
  await page.mouse.move(...(await pixelAt(page, 0.5, 0.86)));
  await expect(readout).toContainText(/y = 1\d\d\d\./);
});

test("reads a histogram's bar wherever the pointer is in its column", async ({ studio, page }) => {
  await studio.open("ARRAY v[4] | v[4] = 2\nhistogram v, 2\n");
  await expect(studio.plots).toBeVisible();
  for (const down of [0.1, 0.9]) {
    await page.mouse.move(...(await pixelAt(page, 0.75, down)));
    await expect(page.locator(".plot-readout")).toHaveText("v: 1 to 2, probability density = 0.25");
  }
});

test("gives each pin its own look, and hides one at a time", async ({ studio, page }) => {
  await studio.open(DECAY);
  for (const k of [1, 2]) {
    await studio.expectValue("k", k);
    await studio.press("Pin");
    await studio.set("k", k + 1);
  }
  await studio.expectValue("k", 3);
  await expect(studio.legend).toHaveText(["x (A)", "x (B)", "x"]);
  const looks = await page
    .locator(".plot-key")
    .evaluateAll((keys) => keys.map((key) => getComputedStyle(key).backgroundImage));
  expect(new Set(looks).size).toBe(3);
  await studio.press("x (A)");
  await expect(page.locator(".plot-legend [aria-pressed=true]")).toHaveText(["x (B)", "x"]);
});

test("starts a run where a portrait is clicked, and keeps it when a slider moves", async ({ studio, page }) => {
  await studio.open(NODE);
  await expect(studio.phase).toContainText("Ended");
  await zoomTo(page, 0.1, 0.9);
  await studio.doubleClickPlot();
  await page.mouse.click(...(await pixelAt(page, 0.75, 0.25)));
  await expect(page.locator(".chip")).toHaveText([/^from x = (2|1\.9).*, y = (2|1\.9)/]);
  await studio.set("c", -3);
  await expect.poll(() => studio.value("x")).toBeCloseTo(-3, 5);
  const path = await pointsOf(studio, "runs from chosen points");
  expect(path[0][1]).toBeCloseTo(2, 1);
  expect(path.some(([x, y]) => Math.hypot(x + 3, y) < 1e-3)).toBe(true);
});

test("redraws a portrait when a slider steers the run on it", async ({ studio, page }) => {
  await studio.open(NODE);
  await expect(studio.phase).toContainText("Ended");
  await page.getByLabel("Speed").selectOption("1");
  await studio.press("Run");
  await expect(studio.phase).toContainText("Running, t");
  await studio.set("c", 2);
  await expect.poll(async () => (await pointsOf(studio, "stable node"))[0][0]).toBeCloseTo(2, 6);
  expect((await pointsOf(studio, "runs"))[0]).toEqual([1, 0]);
});

test("draws an element on a plot of its own, over all of a continued run", async ({ studio, page }) => {
  await studio.open(readFileSync("../examples/heat-conduction.src", "utf8"));
  await expect(studio.phase).toContainText("Ended");
  await page.getByLabel("Variable to plot").fill("u[100]");
  await studio.press("Plot");
  await expect(studio.plots).toHaveCount(2);
  await expect(studio.phase).toContainText("Ended");
  await expect(studio.plots.first()).toHaveAccessibleName("u against x");
  await expect(studio.plots.last()).toHaveAccessibleName("u[100] against t");
  const points = await pointsOf(studio, "u[100]", 1);
  expect(points[0][0]).toBe(0);
  expect(points.at(-1)![1]).toBeCloseTo(0.4043, 3);
});

test("draws a replicated state as its mean and band", async ({ studio }) => {
  await studio.open("TMAX = 1\nREPLICATE 101\nk = replica\nend\ndrun\nDYNAMIC\nd/dt x = k\nd/dt y = 2*k\ndispt x\n");
  await studio.press("Plot y");
  await expect(studio.legend).toHaveText(["5% to 95% of x", "5% to 95% of y", "mean(x)", "mean(y)"]);
  expect((await pointsOf(studio, "5% to 95% of y low")).at(-1)![1]).toBeCloseTo(12, 6);
});
