// Bundles libraries.js into the page, and gathers the licence of each package that went into it.

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const TARGET = "src/openbook/server/page/vendor";

const { metafile } = await build({
  entryPoints: ["vendoring/libraries.js"],
  outfile: `${TARGET}/libraries.js`,
  banner: { js: "// Built by `make vendor`. LICENSES.txt names the packages in it." },
  format: "esm",
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: "none",
});

const [{ inputs }] = Object.values(metafile.outputs);
const folders = new Set(Object.keys(inputs).flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const licences = [...folders].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`));
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
});
writeFileSync(`${TARGET}/LICENSES.txt`, licences.join(`\n${"-".repeat(80)}\n\n`));
