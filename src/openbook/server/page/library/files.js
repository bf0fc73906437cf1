// Gets files from the user, each as { file, folder }.

/** Opens the browser's own chooser. If the user cancels, the promise is never kept. */
export function chooseFiles(properties) {
  const input = Object.assign(document.createElement("input"), { type: "file", ...properties });
  return new Promise((resolve) => {
    input.onchange = () => resolve([...input.files].map((file) => ({ file, folder: parentOf(file.webkitRelativePath) })));
    input.click();
  });
}

/** The files of a drop, with all that lies in its folders. */
export async function droppedFiles({ items }) {
  // The browser empties `items` at the first `await`.
  const dropped = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const lists = await Promise.all(dropped.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : { file, folder: "" })));
  return lists.flat();
}

async function filesIn(directory) {
  const [reader, files] = [directory.createReader(), []];
  const folder = directory.fullPath.replace(/^\//, "");
  for (let entries; (entries = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const entry of entries) {
      if (entry.isDirectory) files.push(...(await filesIn(entry)));
      // One that cannot be read goes on as an empty file, so that it is reported.
      else files.push({ file: await new Promise((resolve) => entry.file(resolve, () => resolve(new File([], entry.name)))), folder });
    }
  }
  return files;
}

const parentOf = (path) => path.split("/").slice(0, -1).join("/");
