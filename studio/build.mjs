// Bundles src/ into dist/, which is committed so that building Orrery needs no npm. With --check it only compares.

import { build } from "esbuild";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const { outputFiles, metafile } = await build({
  entryPoints: [
    { in: "src/main.ts", out: "studio" },
    { in: "src/style/index.css", out: "studio" },
  ],
  outdir: "dist",
  bundle: true,
  minify: true,
  target: "es2022",
  lineLimit: 500,
  metafile: true,
  write: false,
});

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const licenceIn = (folder) => `${folder}/${readdirSync(folder).find((name) => name.startsWith("LICENSE"))}`;
const licences = [...new Set(folders)]
  .sort()
  .map((folder) => `${folder.replace("node_modules/", "")}\n\n${readFileSync(licenceIn(folder), "utf8")}`);

const files = [...outputFiles.map(({ path, text }) => [basename(path), text]), ["LICENSES.txt", licences.join("\n\n")]];
for (const [name, text] of files) {
  if (!process.argv.includes("--check")) {
    writeFileSync(`dist/${name}`, text);
  } else if (readFileSync(`dist/${name}`, "utf8") !== text) {
    console.error(`studio/dist/${name} is out of date: run 'npm run build' in studio/`);
    process.exitCode = 1;
  }
}
