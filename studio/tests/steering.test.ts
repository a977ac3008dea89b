// Runs that the user has changed by hand.

import { DECAY, expect, type Server, type Studio, test } from "./fixture";

/** Pauses the decay on its way, and sets k to 3. Returns the time of that. */
async function steer(studio: Studio): Promise<number> {
  await studio.open(DECAY);
  await expect(studio.phase).toHaveText("Ended at t = 2");
  await studio.page.getByLabel("Speed").selectOption("0.01");
  await studio.press("Run");
  await expect(studio.phase).toContainText("Running, t = 0.0");
  await studio.press("Pause");
  await expect(studio.phase).toContainText("Paused");
  await studio.set("k", 3);
  await studio.expectValue("k", 3);
  return studio.value("t");
}

async function finish(studio: Studio): Promise<void> {
  await studio.page.getByLabel("Speed").selectOption("0");
  await studio.press("Go");
  await expect(studio.phase).toHaveText("Ended at t = 2");
}

const endAfter = (change: number): number => Math.exp(-change - 3 * (2 - change));

const lastRow = (server: Server): number[] =>
  server.read("model.csv").trim().split("\n").at(-1)!.split(",").map(Number);

test("goes on with a steered run after Keep", async ({ studio }) => {
  const change = await steer(studio);
  await studio.press("Keep");
  await expect(studio.editor).toContainText("k = 3 | x = 1");
  await finish(studio);
  await studio.expectValue("x", endAfter(change));
  await expect(studio.field("k")).toHaveValue("3");
  await expect(studio.page.locator("#plots")).toHaveAttribute("data-staleness", "");
});

test("steers back on Revert", async ({ studio }) => {
  const change = await steer(studio);
  await studio.enter("x = 5");
  await expect(studio.field("x")).toHaveValue("5");
  await studio.press("Revert");
  await finish(studio);
  await studio.expectValue("x", Math.exp(change - 2));
});

test("pins a steered run that has ended, when Revert replaces it", async ({ studio }) => {
  await steer(studio);
  await finish(studio);
  await studio.press("Revert");
  await studio.expectValue("x", Math.exp(-2));
  await expect(studio.chips).toHaveText([/^A: k = 3 at t = 0\.\d+$/]);
  await expect(studio.legend).toHaveText(["x (A)", "x"]);
});

test("says that a run was steered, and pins it over a reload", async ({ studio }) => {
  await steer(studio);
  await finish(studio);
  await expect(studio.chips).toHaveText([/^This run: k = 3 at t = 0\.\d+$/]);
  await studio.page.reload();
  await expect(studio.chips).toHaveText([/^A: k = 3 at t = 0\.\d+$/]);
});

test("does not credit replicas with a change that came too late for them", async ({ studio }) => {
  await studio.open(
    "k = 1\nREPLICATE 20000\nx = 0\nend\nTMAX = 1e4 | DT = 0.01 | irule 3\ndrun\nDYNAMIC\nd/dt x = k\ndispt x\n",
  );
  await expect(studio.phase).toContainText(/Running, t = [1-9]/);
  await studio.enter("k = 2");
  await expect(studio.staleness).toBeVisible();
  await expect(studio.staleness).toHaveText("From a run with k = 1");
  await expect(studio.chips).toHaveCount(0);
});

test("adds curves to a steered run, paused or ended", async ({ studio }) => {
  const change = await steer(studio);
  await studio.press("Plot y");
  await expect(studio.legend).toHaveText(["x", "y"]);
  await expect(studio.phase).toContainText("Paused");
  expect(await studio.value("t")).toBe(change);
  await finish(studio);
  const end = await studio.value("x");
  expect(end).toBeCloseTo(endAfter(change), 8);
  await studio.press("Plot k");
  await expect(studio.legend).toHaveText(["x", "y", "k"]);
  await expect(studio.phase).toHaveText("Ended at t = 2");
  expect(await studio.value("x")).toBe(end);
});

test("exports the samples of a steered run, and leaves it on show", async ({ studio, server }) => {
  const change = await steer(studio);
  await studio.export("CSV");
  await expect(studio.toast).toContainText("It ends where the run did: paused at");
  expect(lastRow(server)[0]).toBeLessThanOrEqual(change + 1e-12);
  await finish(studio);
  await studio.export("CSV");
  await expect(studio.toast).toHaveText("Wrote model-2.csv in the working folder.");
  server.write("model.csv", server.read("model-2.csv"));
  expect(lastRow(server)).toEqual([2, await studio.value("x")]);
  await studio.expectValue("x", endAfter(change));
});

test("repeats a change that was typed into a run at full speed", async ({ studio, page }) => {
  await studio.open(
    "rate = 1 | TMAX = 1e9 | DT = 0.01 | NN = 1e9 | irule 3\ndrun\nDYNAMIC\nd/dt x = rate*sin(t)\ny = 2*x\ndispt x\n",
  );
  await expect(studio.phase).toContainText(/Running, t = [1-9]/);
  await studio.enter("rate = 2");
  await studio.expectValue("rate", 2);
  await studio.press("Stop");
  await expect(studio.phase).toContainText("Stopped");
  const [ending, x] = [await studio.phase.textContent(), await studio.value("x")];
  await studio.press("Plot y");
  await expect(studio.legend).toHaveText(["x", "y"]);
  await expect(studio.phase).toHaveText(ending!);
  expect(await studio.value("x")).toBe(x);
  await expect(page.locator("#plots")).toHaveAttribute("data-staleness", "");
});

test("keeps the tuned value when its field gets no number", async ({ studio }) => {
  await studio.open(DECAY);
  await studio.set("k", 2);
  await studio.set("k", "0,8");
  await expect(studio.toast).toContainText("'0,8' is no number");
  await expect(studio.field("k")).toHaveValue("2");
  await studio.expectValue("x", Math.exp(-4));
});

test("moves a slider to a typed value, which the plots do not have yet", async ({ studio }) => {
  await studio.open(DECAY);
  await studio.set("k", 3);
  await studio.expectValue("k", 3);
  await studio.enter("k = -1");
  await expect(studio.field("k")).toHaveValue("-1");
  await expect(studio.staleness).toBeVisible();
  await expect(studio.staleness).toHaveText("From a run with k = 3");
  await studio.press("Run");
  await studio.expectValue("x", Math.exp(2));
  await expect(studio.staleness).toBeHidden();
});

test("refuses a typed value for a block's output", async ({ studio }) => {
  await studio.open(
    "TMAX = 1e9 | DT = 0.01 | NN = 1e9\ndrun\nDYNAMIC\ny = Integrator(1, 0)\nz = LowPass(1, 2, 0)\ndispt y, z\n",
  );
  await expect(studio.phase).toContainText(/Running, t = [1-9]/);
  await studio.press("Pause");
  await studio.enter("y = -5");
  await expect(studio.output).toContainText("works out 'y' afresh");
  expect(await studio.value("y")).toBeGreaterThan(0);
  await studio.enter("z = -5");
  await expect(studio.output).toContainText(/'z' (afresh|keeps this value only until)/);
});

test("shows what a fit has found on its sliders, and keeps it", async ({ studio, page }) => {
  await studio.open(
    "k = 1 | x = 1 | TMAX = 1\nARRAY miss[2]\nfit miss over k\nreset | drun\nmiss[1] = x - exp(-2.5) | miss[2] = 2*miss[1]\nend\nDYNAMIC\nd/dt x = -k*x\n",
  );
  const found = async () => Number(await studio.field("k").inputValue());
  await expect.poll(found).toBeCloseTo(2.5, 3);
  await expect(page.getByText("fitted, from 1")).toBeVisible();
  const text = await studio.field("k").getAttribute("title");
  await studio.press("Pin");
  await studio.press("Keep");
  await expect(studio.editor).toContainText(`k = ${text} | x = 1`);
  await expect(studio.chips).toHaveText([/^A: k = 2\.(5|49)\d* \(fitted from 1\)$/]);
});

test("keeps whole numbers whole, and shows all their digits", async ({ studio, page }) => {
  await studio.open("n = 3 | NN = 4000001\nARRAY u[n]\n");
  await expect(studio.field("NN")).toHaveValue("4000001");
  await expect(page.getByRole("cell", { name: "4000001" })).toBeVisible();
  await page.getByRole("slider", { name: "n", exact: true }).press("ArrowRight");
  await studio.expectValue("n", 4);
  await studio.set("n", 2.5);
  await expect(studio.toast).toHaveText("n must be a whole number.");
  await expect(studio.field("n")).toHaveValue("4");
});
