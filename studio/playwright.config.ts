import { defineConfig } from "@playwright/test";
import { execSync } from "node:child_process";

const find = (program: string): string => execSync(`command -v ${program} || echo ${program}`).toString().trim();

const chromium = {
  launchOptions: {
    executablePath: process.env.CHROMIUM ?? find("chromium"),
    args: ["--disable-gpu", "--disable-quic"],
  },
};

// This channel drives an ordinary Firefox, through WebDriver BiDi.
const firefox = {
  browserName: "firefox",
  channel: "moz-firefox",
  launchOptions: { executablePath: process.env.FIREFOX ?? find("firefox-esr") },
} as const;

export default defineConfig({
  workers: 1,
  // A test that passes only the second time is listed as flaky.
  retries: process.env.CI ? 1 : 0,
  timeout: 60_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  projects: [
    { name: "chromium", testMatch: "tests/*.test.ts", use: chromium },
    { name: "firefox", testMatch: "tests/*.test.ts", use: firefox },
    { name: "measurements", testMatch: "tests/*.measure.ts", use: chromium },
  ],
  use: { viewport: { width: 1366, height: 768 } },
});
