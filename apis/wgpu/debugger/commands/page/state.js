// A draw's or a dispatch's pipeline and bindings, as trees of named values.

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
const isRecord = (value) => typeof value === "object" && value !== null;

/**
 * A struct in WGSL cannot have a member named `type`.
 * @param {unknown} value
 * @returns {value is Name}
 */
const isName = (value) => isRecord(value) && "id" in value && "type" in value;

const isLeaf = (/** @type {unknown} */ value) => !isRecord(value) || isName(value);

/** A value on one line, or null if it needs more. */
function inline(/** @type {unknown} */ value) {
  if (isName(value)) return nameLink(value);
  if (!isRecord(value)) return value === null ? span("margin", "none") : numberText(value);
  if (!Array.isArray(value) || value.length > 4 || value.some(isRecord)) return null;
  return ["[", numberList(value), "]"];
}

/** A start of the value, for a branch that is closed. */
const preview = (/** @type {unknown} */ value) =>
  JSON.stringify(value, (_, it) => (isName(it) ? nameOf(it) : it))
    .slice(0, 160)
    .replaceAll('"', "")
    .replace(/[,:]/g, "$& ");

/**
 * @param {Child} title
 * @param {unknown} value
 * @param {number} levels How many of them start open.
 * @returns {HTMLElement}
 */
function tree(title, value, levels) {
  const line = inline(value);
  if (line || !isRecord(value)) return box("leaf", span("key", title), line);
  const summary = element("summary", {}, span("key", title), span("preview", preview(value)));
  const branch = element("details", { open: levels > 0 }, summary);
  const grow = () => {
    if (!branch.open || branch.childElementCount > 1) return;
    const members = Object.entries(value);
    // A lone branch opens with its parent.
    const below =
      members.length === 1 || members.every(([, it]) => isLeaf(it)) ? levels : levels - 1;
    const name = (/** @type {string} */ key) => (Array.isArray(value) ? `[${key}]` : key);
    branch.append(
      box(
        "",
        members.map(([key, it]) => tree(name(key), it, below)),
      ),
    );
  };
  branch.ontoggle = grow;
  grow();
  return branch;
}

/** @type {(values: object, levels: number) => HTMLElement} */
const trees = (values, levels) =>
  box(
    "tree",
    Object.entries(values).map(([key, value]) => tree(key, value, levels)),
  );

/** @param {State} state */
function pipelineView(state) {
  const { at, index, frame, command, pass, bindings, immediates, warning, ...others } = state;
  const { pipeline, attachments, arguments: launches, ...rest } = others;
  const isOne = Array.isArray(launches) && launches.length === 1;
  const { object, stages, ...settings } = pipeline;
  const stageRows = stages.map(({ stage, module, entry_point, constants }) => {
    const source = data.sources.findIndex((it) => it.objects.includes(module.id));
    const open = link(() => beside({ source }), data.file ? "Source" : "Edit");
    const set = Object.keys(constants).length > 0 && preview(constants);
    return tableRow(stage, entry_point, source >= 0 && open, nameLink(module), set);
  });
  const targets = (attachments ?? []).map((it) => tree(`${it.slot}`, it, 1));
  return [
    section(
      ["Pipeline ", nameLink(object)],
      table(["Stage", "Entry point", "Shader", "Module", "Constants"], stageRows),
    ),
    box(
      "columns",
      Object.keys(settings).length > 0 && box("", section("Settings", trees(settings, 0))),
      box(
        "",
        section("Arguments", trees(isOne ? launches[0] : { draws: launches ?? null }, 1)),
        Object.keys(rest).length > 0 && section("Other state", trees(rest, 0)),
      ),
    ),
    section("Attachments", targets.length > 0 && box("tree attachments", targets)),
  ];
}

/** @type {(binding: Binding) => Image[]} */
const imagesOf = ({ value, buffer }) => (buffer ? [] : [value].flat().filter((it) => it?.texture));

/** @type {(at: At, image: Image, signal: AbortSignal) => HTMLElement} */
function imageCard(at, image, signal) {
  const { texture, format, size, mip, layer } = image;
  const picture = link(() => toImage(at, image), smallPicture(pictureQuery(at, image), signal));
  picture.ariaLabel = `Open ${nameOf(texture)}`;
  const about = `${format} ${size.join(" × ")}, from mip ${mip} and layer ${layer}`;
  return box("card", picture, box("", nameLink(texture), box("margin", about)));
}

/** @type {(at: At, binding: Binding, signal: AbortSignal) => Child} */
function bindingView(at, binding, signal) {
  const { name, value, after, buffer, offset, is_used } = binding;
  const title = [span("margin", `${binding.binding} `), element("b", {}, name ?? "(no name)")];
  const images = imagesOf(binding);
  const origin = isName(buffer) && [nameLink(buffer), ` from byte ${offset}`];
  const limit = (numberIn("limit") || 16) * 16;
  const more = data.file ? needsView("The rest") : link(() => ({ limit }), `Show up to ${limit}`);
  const body = () => [
    images.length > 0
      ? images.map((image) => imageCard(at, image, signal))
      : after === undefined && isRecord(value) && !inline(value)
        ? trees(value, 0)
        : box("tree", tree(after === undefined ? "value" : "before", value, 1)),
    after !== undefined && box("tree", tree("after", after, 1)),
    binding.is_cut && remark("Only the start of each array is here. ", more),
  ];
  const summary = element("summary", {}, title, " ", span("margin", origin, !is_used && " unused"));
  const branch = element("details", { className: "binding", open: is_used }, summary);
  const grow = () =>
    branch.open && branch.childElementCount === 1 && branch.append(box("", body()));
  branch.ontoggle = grow;
  grow();
  return branch;
}

/** @type {(state: State, hasRun: boolean, signal: AbortSignal) => Child} */
function bindingsView({ at, bindings, immediates, warning, unset_groups = [] }, hasRun, signal) {
  const groups = [...Map.groupBy(bindings, (binding) => binding.group)].map(([group, members]) =>
    section(
      [`Group ${group}: `, nameLink(members[0].bind_group)],
      members.map((binding) => bindingView(at, binding, signal)),
    ),
  );
  return [
    hasRun && warning && box("needs", warning),
    unset_groups.map((group) => box("needs", `Its pipeline needs group ${group}, which is unset.`)),
    immediates && section("Immediates", box("tree", tree(immediates.name, immediates.value, 1))),
    groups.length > 0 ? groups : remark("Nothing is bound."),
  ];
}
