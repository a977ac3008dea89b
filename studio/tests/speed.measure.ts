// Prints the figures in docs/studio.md. They depend on the machine, so they are no part of the tests.

import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { ladder, test } from "./canvas";
import { expect } from "./fixture";

const PID = readFileSync("../examples/digital-pid.src", "utf8");
const LONG = `TMAX = 10000 | NN = 1e7 | DT = 0.001 | irule 3 | x = 1
drun
DYNAMIC
d/dt x = 10*(y - x) | d/dt y = x*(28 - z) - y | d/dt z = x*y - 8*z/3
dispt x, z
`;

function summary(times: number[]): string {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.floor(share * (sorted.length - 1))].toFixed(1);
  return `least ${at(0)} ms, median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, of ${times.length}`;
}

/** For each press of the keys, the time from its event until the plot's pixels have been drawn anew. */
async function timesToRedraw(page: Page, keys: string[]): Promise<number[]> {
  const times = await page.evaluateHandle(() => {
    const measured: number[] = [];
    let pressed = 0;
    window.addEventListener("keydown", (event) => (pressed = event.timeStamp), { capture: true });
    const context = document.querySelector("canvas")!.getContext("2d")!;
    const clear = context.clearRect.bind(context);
    context.clearRect = (...area) => {
      clear(...area);
      queueMicrotask(() => {
        context.getImageData(0, 0, 1, 1); // Waits for the drawing
        if (pressed) measured.push(performance.now() - pressed);
        pressed = 0;
      });
    };
    return measured;
  });
  for (const key of keys) {
    await page.keyboard.press(key);
    await page.waitForTimeout(100);
  }
  return times.jsonValue();
}

test("a slider", async ({ studio, page }) => {
  await studio.open(PID);
  await page.getByRole("slider", { name: "kp" }).focus();
  console.log(summary(await timesToRedraw(page, Array(50).fill(["ArrowRight", "ArrowLeft"]).flat())));
});

test("an edit", async ({ studio, page }) => {
  await studio.open(PID);
  await studio.editor.getByText("4", { exact: true }).dblclick();
  await page.keyboard.type("4.");
  await page.waitForTimeout(300);
  console.log(summary(await timesToRedraw(page, Array(50).fill(["5", "Backspace"]).flat())));
});

test("ten million samples", async ({ studio, page, server }) => {
  await studio.open(LONG);
  await expect(studio.phase).toContainText("Ended");
  // Paced, so that there are enough frames to judge.
  await page.getByLabel("Speed").selectOption("1000");
  await studio.press("Run");
  const frames = await page.evaluate(async () => {
    const intervals: number[] = [];
    for (let last = performance.now(); !document.querySelector("#phase.done");) {
      await new Promise(requestAnimationFrame);
      intervals.push(performance.now() - last);
      last = performance.now();
    }
    return intervals;
  });
  const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.process!.pid}/status`, "utf8"))![1];
  console.log(`frames: ${summary(frames)}; the server's peak memory: ${Math.round(Number(peak) / 1024)} MB`);
});

test("a drag among 300 parts", async ({ studio, canvas, page }) => {
  await studio.open(ladder(100));
  await canvas.show("Diagram");
  const { x, y } = await canvas.centreOf(canvas.part("x2"));
  await page.mouse.move(x, y);
  await page.mouse.down();
  // Unlike the frames' times, this does not depend on what else the machine is doing.
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const workSoFar = async () =>
    (await tools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value;
  const before = await workSoFar();
  // One step of the grid in each frame.
  const frames = await page.evaluate(
    async ([x, y]) => {
      const intervals: number[] = [];
      for (let step = 0, last = await new Promise(requestAnimationFrame); step < 200; step++) {
        const clientX = x + 10 * Math.abs(((step + 10) % 20) - 10);
        dispatchEvent(new MouseEvent("mousemove", { clientX, clientY: y + 50, view: window, buttons: 1 }));
        const now = await new Promise(requestAnimationFrame);
        intervals.push(now - last);
        last = now;
      }
      return intervals;
    },
    [x, y],
  );
  const work = (1000 * ((await workSoFar()) - before)) / frames.length;
  console.log(`the page's thread works for ${work.toFixed(1)} ms in each frame`);
  const dropped = Date.now();
  await Promise.all([page.mouse.up(), canvas.wire("x2").locator(".tip").waitFor()]);
  console.log(`frames: ${summary(frames)}; from the drop to the new routes: ${Date.now() - dropped} ms`);
});
