// Editing a shader, and seeing the frame with the edit. The trace stays as it is.

/** @typedef {{message: string, line: number | null, column: number | null}} ShaderError */

/** @type {Map<Source, string>} What the user has typed, whether or not it has been applied. */
const drafts = new Map();

/** The text that the replay uses in place of the recorded one, if any. */
function appliedText(/** @type {Source} */ source) {
  const text = data.kept?.[`shader ${source.objects[0]}`]?.source;
  return typeof text === "string" ? text : null;
}

/** @type {(source: Source, text: string | null) => Promise<ShaderError[]>} Null restores it. */
function applyShader({ objects }, text) {
  const query = { ask: "shader", modules: objects, source: text };
  return change(
    `shader ${objects[0]}`,
    { ...query, frame: chosenFrame() },
    { succeeds: (errors) => errors.length === 0, lasting: text === null ? null : query },
  );
}

/** @type {(frame: number, signal: AbortSignal) => Promise<Child>} What the last pass drew. */
async function lastPicture(frame, signal) {
  const entries = await outlineOf(frame, signal);
  const last = entries.findLast((it) => hasTargets(it) && it.refused_at === undefined);
  if (!last) return remark("This frame draws nothing.");
  const { json, texels } = await ask({ ...pictureQuery(last.at), fit: viewFit() }, signal);
  const canvas = element("canvas", {});
  if (texels) paint(canvas, texels, usualLook(json, texels));
  if (texels && Object.keys(data.kept ?? {}).length === 0) addStandIn(frame, canvas);
  const open = link(() => toEvent(last.at, { view: null }), canvas);
  open.ariaLabel = "Open the picture";
  return element(
    "figure",
    { className: "result" },
    open,
    element("figcaption", {}, `After the last pass, ${titleOf(last)}`),
  );
}

/** @type {(area: HTMLTextAreaElement, line: number, column: number) => void} */
function putCursor(area, line, column) {
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start + column - 1, start + column - 1);
}

/** @type {(source: Source, signal: AbortSignal) => Child} */
function shaderEditor(source, signal) {
  const value = drafts.get(source) ?? appliedText(source) ?? source.text;
  const area = element("textarea", {
    id: "editor",
    value,
    spellcheck: false,
    wrap: "off",
    ariaLabel: "WGSL",
  });
  const [gutter, result, verdict] = [box("gutter"), box(""), element("div", { id: "verdict" })];
  /** @type {ShaderError[]} */
  let errors = [];
  const faults = element("div", { id: "faults", role: "alert" });
  const number = () => {
    const lines = area.value.split("\n");
    const numbers = lines.map((_, at) => {
      const error = errors.find(({ line }) => line === at + 1);
      return box(error ? "wrong" : "", `${at + 1}`);
    });
    fill(gutter, numbers);
    area.rows = lines.length + 1;
  };
  const reveal = (/** @type {ShaderError} */ { line, column }) => {
    if (line) putCursor(area, line, column ?? 1);
    if (line) gutter.children[line - 1]?.scrollIntoView({ block: "center" });
  };
  const showResult = () => {
    const shown = errors.map((error) => {
      const where =
        error.line && button("", "Go to the line", () => reveal(error), `Line ${error.line}`);
      return element("pre", { className: "problem" }, where || null, error.message.trim());
    });
    const state = appliedText(source) === null ? "the recorded shader" : "your edit";
    fill(faults, shown);
    fill(verdict, remark(`Frame ${chosenFrame()} uses ${state}. The trace is never changed.`));
    fill(
      result,
      later(() => lastPicture(chosenFrame(), signal)),
    );
    number();
  };
  const apply = async (/** @type {string | null} */ text) => {
    const failure = (/** @type {Error} */ { message }) => [{ message, line: null, column: null }];
    errors = await applyShader(source, text).catch(failure);
    showResult();
    if (errors.length > 0) reveal(errors[0]);
  };
  const restore = () => {
    drafts.delete(source);
    area.value = source.text;
    apply(null);
  };
  area.oninput = () => {
    drafts.set(source, area.value);
    if (area.value.split("\n").length !== gutter.childElementCount) number();
  };
  area.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    apply(area.value);
  };
  showResult();
  const buttons = [
    button("apply", "Ctrl+Enter", () => apply(area.value), "Apply"),
    button("restore", "Use the recorded shader again", restore, "Restore"),
  ];
  return box(
    "editing",
    box("sheet", gutter, area),
    box("outcome", box("tools", buttons), verdict, result),
    faults,
  );
}
