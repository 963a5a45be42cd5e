// What the debugger adds to the details of calls, frames, objects and shaders.

const SLOWEST = 8;

const hasOutline = (/** @type {number} */ frame) =>
  !data.file || heldAnswers.has(keyOf({ ask: "outline", frame }));

extras.frameList = () => (hasOutline(chosenFrame()) ? "passes" : "calls");

extras.badges = () => {
  const edited = data.sources.filter((source) => appliedText(source) !== null);
  const open = () => beside({ source: data.sources.indexOf(edited[0]) });
  return edited.length > 0 && link(open, `${counted(edited.length, "shader")} edited`);
};

extras.gist = ({ text }) => {
  const code = text.replace(/\/\/.*/g, "");
  const names = (/** @type {RegExp} */ pattern) =>
    Array.from(code.matchAll(pattern), (match) => match[1]).join(", ");
  const entries = names(/@(?:vertex|fragment|compute|task|mesh)\b[^{;]{0,200}?\bfn\s+(\w+)/g);
  const bindings = names(/@binding\b[^{;]{0,200}?\bvar\b\s*(?:<[^>]{0,80}>)?\s*(\w+)/g);
  return bindings ? `${entries} (${bindings})` : entries;
};

extras.source = (source, signal) =>
  data.file
    ? [remark(needsView("Editing it")), numbered(source.text)]
    : shaderEditor(source, signal);

extras.call = ({ index, frame, text }, signal) => {
  if (!/^(RenderPass|ComputePass|CommandEncoder)\.|\.begin_\w+_pass\(|^Queue\.write/.test(text))
    return null;
  if (!hasOutline(frame) || problemsAt(index).length > 0) return null;
  const note = span("");
  const locate = async () => {
    const own = (await outlineOf(frame, signal)).find((entry) => entry.index === index);
    go(toEvent(own?.at ?? (await ask({ ask: "locate", call: index }, signal)).json));
  };
  const onclick = () => locate().catch((error) => fill(note, explain(error)));
  return [" ", button("locate", "", onclick, "Show where it ran"), note];
};

/** @type {(frame: number, signal: AbortSignal) => Promise<Child>} */
async function slowestPasses(frame, signal) {
  const [entries, times] = [await outlineOf(frame, signal), await timesOf(frame, signal)];
  const time = (/** @type {Entry} */ entry) => times.get(entry.at.step) ?? 0;
  const passes = entries.filter((it) => it.kind === "pass").sort((a, b) => time(b) - time(a));
  const total = passes.reduce((sum, pass) => sum + time(pass), 0);
  const rows = passes.slice(0, SLOWEST).map((pass) =>
    tableRow(
      link(() => toEvent(pass.at), titleOf(pass)),
      milliseconds(time(pass)),
      timeBar(time(pass), time(passes[0])),
    ),
  );
  const count = counted(passes.length, "pass", "passes");
  const title = `Slowest of ${count}, which take ${milliseconds(total)} on this GPU`;
  return rows.length > 0 && section(title, box("slowest", table(["Pass", "GPU time", ""], rows)));
}

extras.frame = ({ number }, signal) => {
  // Beside the calls, stepping through frames needs no replay.
  if (!hasOutline(number) || chosenList() !== "passes") return null;
  return later(async () => [
    await lastPicture(number, signal),
    later(() => slowestPasses(number, signal)),
  ]);
};

/** @type {(id: number, isTexture: boolean, signal: AbortSignal) => Promise<Child>} */
async function readersAndWriters(id, isTexture, signal) {
  const frame = chosenFrame();
  /** @type {(Heading & {does: string[]})[]} */
  const found = (await ask({ ask: "uses", frame, objects: [id] }, signal)).json;
  const shown = isTexture ? { texture: id, view: null } : { view: "bindings" };
  const rows = [...Map.groupBy(found, (use) => use.at.step).values()].map((inStep) => {
    const does = [...new Set(inStep.flatMap((use) => use.does))].join(", ");
    const links = inStep.slice(0, 6).map((use, at) => [at > 0 && ", ", eventLink(use, shown)]);
    const more = inStep.length > 6 && ` and ${inStep.length - 6} more`;
    return tableRow(inStep[0].pass, does, [links, more]);
  });
  const written =
    found.findLast((use) => use.does.some((verb) => verb !== "reads")) ?? found.at(-1);
  const slice = { texture: { id, type: "Texture", label: null }, mip: 0, layer: 0 };
  const picture =
    isTexture && written && smallPicture(pictureQuery(written.at, slice), signal, 256);
  return section(
    `Passes and copies that use it in frame ${frame}`,
    picture &&
      written &&
      box(
        "card",
        link(() => toImage(written.at, slice), picture),
      ),
    rows.length > 0 ? table(["Pass", "What it does", "Calls"], rows) : remark("None."),
  );
}

extras.object = ({ id, type }, maker, signal) => {
  const resource = type === "TextureView" ? maker?.objects[0] : id;
  if (!["Buffer", "Texture", "TextureView"].includes(type) || !resource) return null;
  if (data.file) return remark(needsView("A list of the passes that read and wrote it"));
  return later(() => readersAndWriters(resource, type !== "Buffer", signal));
};
