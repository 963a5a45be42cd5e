// The details of a pass, a draw, a dispatch or a copy.

/** @type {(entry: Entry, state: State | null) => [string, Slice, string][]} With role and name. */
function imagesAt(entry, state) {
  const targets =
    state?.attachments?.flatMap((it) => (it.resolve ? [it.resolve, it] : it)) ??
    entry.targets?.map((texture) => ({ texture, mip: 0, layer: 0 }));
  const used = state?.bindings.filter((binding) => binding.is_used) ?? [];
  /** @type {(role: string, image: Slice, name?: string | null) => [string, Slice, string]} */
  const named = (role, image, name) => [
    role,
    image,
    image.texture.label ?? name ?? nameOf(image.texture),
  ];
  return [
    ...(targets ?? []).map((image) => named("Targets", image)),
    ...used.flatMap((it) => imagesOf(it).map((image) => named("Inputs", image, it.name))),
  ];
}

/** The textures that it draws to and reads, of which the viewer shows one. */
function imageColumn(
  /** @type {Entry} */ entry,
  /** @type {State | null} */ state,
  /** @type {{shown?: Picture, usual?: Picture}} */ { shown, usual },
  /** @type {AbortSignal} */ signal,
) {
  const roles = Map.groupBy(imagesAt(entry, state), ([role]) => role);
  const cards = [...roles].map(([role, images]) => [
    element("h3", {}, role),
    images.map(([, image, caption], at) => {
      // Of a pass's targets, only the usual one is known down to its mip level and layer.
      const isFirst = image.texture.id === usual?.texture.id;
      const choose = () => (isFirst ? toEvent(entry.at) : toImage(entry.at, image));
      const picture = smallPicture(pictureQuery(entry.at, isFirst ? undefined : image), signal);
      const card = link(choose, picture, box("", caption));
      const isShown = image.texture.id === shown?.texture.id && (!state || image.mip === shown.mip);
      card.classList.toggle("chosen", isShown);
      return Object.assign(card, { id: `image-${role}-${at}`, title: caption });
    }),
  ]);
  return cards.length > 0 && box("images", cards);
}

/** @type {(entry: Entry, state: State | null) => Query | null} */
function chosenPicture({ at, kind, targets }, state) {
  const [object, mip, layer] = [numberIn("texture"), numberIn("mip") ?? 0, numberIn("layer") ?? 0];
  if (object !== null) {
    return { ask: "picture", at, object, image: { mip, layer, aspect: address.get("aspect") } };
  }
  if (kind === "draw" || targets?.length) return pictureQuery(at);
  const [bound] = state?.bindings.filter((it) => it.is_used).flatMap(imagesOf) ?? [];
  return bound ? pictureQuery(at, bound) : null;
}

/** How many milliseconds the user stays at a reduced picture before every texel is asked for. */
const PAUSE = 200;

/**
 * @param {Query} query
 * @param {At | null} draw The one to highlight.
 * @param {number | null} fit
 * @param {AbortSignal} signal
 * @returns {Promise<Sight>}
 */
async function sightOf(query, draw, fit, signal) {
  const { json, texels } = await ask({ ...query, fit }, signal);
  const covered = draw && (await ask({ ask: "coverage", at: draw, fit }, signal).catch(() => null));
  return { picture: json, texels: /** @type {Texels} */ (texels), coverage: covered?.texels };
}

/** @type {(entry: Entry, state: State | null, signal: AbortSignal) => Promise<Child>} */
async function pictureView(entry, state, signal) {
  const query = chosenPicture(entry, state);
  if (!query) return remark("It uses no texture.");
  const shape = state?.attachments?.[0]?.size;
  const fit = address.has("zoom") || address.has("pixel") ? null : viewFit(shape);
  const first =
    hasTargets(entry) && ask({ ...pictureQuery(entry.at), fit }, signal).catch(() => null);
  const usual = first ? (await first)?.json : undefined;
  const isChosen = (/** @type {Slice} */ { texture, mip, layer }) =>
    texture.id === numberIn("texture") &&
    mip === (numberIn("mip") ?? 0) &&
    layer === (numberIn("layer") ?? 0);
  const isTarget = imagesAt(entry, state).some(([role, it]) => role === "Targets" && isChosen(it));
  const draw = entry.kind === "draw" && (isTarget || !address.has("texture")) ? entry.at : null;
  /** @type {Sight} */
  let sight;
  try {
    sight = await sightOf(query, draw, fit, signal);
  } catch (error) {
    // Another layer or mip level of it may have a picture.
    const [mip, layer] = [numberIn("mip") ?? 0, numberIn("layer") ?? 0];
    const isUsual = usual?.texture.id === numberIn("texture");
    return [
      isUsual && box("tools", imageChoices(entry.at, { ...usual, mip, layer })),
      box("viewer", box("", explain(error)), imageColumn(entry, state, { usual }, signal)),
    ];
  }
  const viewer = new TextureViewer(entry.at, sight, signal);
  const refine = () =>
    sightOf(query, draw, null, signal).then(
      (whole) => viewer.show(whole),
      (error) =>
        signal.aborted ||
        fill(viewer.facts, span("rejected", `Only some texels came: ${error.message}`)),
    );
  if (sight.picture.step > 1 && !data.file) setTimeout(refine, PAUSE);
  const mesh = link(() => toEvent(entry.at, { view: "mesh" }), "See its mesh.");
  const isEmpty = sight.coverage?.values.every((value) => value === 0);
  const images = imageColumn(entry, state, { shown: sight.picture, usual }, signal);
  return [
    isEmpty && box("needs", "This draw covers no pixel. ", mesh),
    viewer.tools,
    box("viewer", viewer.stage, images),
    box("status", viewer.readout, viewer.facts),
    historyPanel(viewer, signal),
  ];
}

/** @type {Place["details"]} */
async function eventDetails(signal) {
  const at = chosenEvent();
  if (!at || !framesByNumber.has(at.frame)) return null;
  const entries = await outlineOf(at.frame, signal);
  const pass = entries.find((it) => it.kind === "pass" && it.at.step === at.step);
  // The outline has no row for some moments of a pass, such as its start.
  const moment = pass && (at.item ?? 0) < (pass.items ?? 0) && { ...pass, at };
  const entry = entries.find((it) => eventKey(it.at) === eventKey(at)) ?? moment;
  if (!entry) return null;
  const where = at.item === 0 ? ", at the start of " : ", in ";
  const within = pass && pass !== entry && [where, link(() => toEvent(pass.at), titleOf(pass))];
  const title = heading(titleOf(entry), callLink(entry.index), within);
  const call = () => later(async () => getCall(entry.index).then((it) => it && callBody(it)));
  const state = entry.pipeline ? await stateOf(at, signal) : null;
  const refusal =
    entry.refused_at !== undefined &&
    box("needs", "wgpu refused it at ", callLink(entry.refused_at), ", so it did not run.");
  /** @type {[string, string, () => Child | Promise<Child>][]} */
  const views = [];
  if (!refusal && chosenPicture(entry, state))
    views.push(["", "Picture", () => pictureView(entry, state, signal)]);
  if (state) views.push(["bindings", "Bindings", () => bindingsView(state, !refusal, signal)]);
  if (state) views.push(["pipeline", "Pipeline", () => pipelineView(state)]);
  if (!refusal && state?.attachments) views.push(["mesh", "Mesh", () => meshView(state, signal)]);
  views.push(["call", "Call", call]);
  const chosen = views.find(([name]) => name === (address.get("view") ?? "")) ?? views[0];
  const tabs = views.map(([view, text]) => {
    const tab = link(() => ({ view, from: null }), text);
    return Object.assign(tab, {
      id: `view-${text}`,
      className: view === chosen[0] ? "chosen" : "",
    });
  });
  const body = await Promise.resolve(chosen[2]()).catch(explain);
  const top = box("top", title, element("nav", { className: "tabs", ariaLabel: "Views" }, tabs));
  return box("wide", top, box(chosen[0] === "" ? "body picture" : "body", refusal, body));
}

PLACES.splice(-2, 0, { part: "event", list: () => "passes", details: eventDetails });
POSITION_PARTS.push("event", "run");
FRAME_FINDERS.unshift(() => chosenEvent()?.frame ?? null);
