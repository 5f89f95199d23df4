// The map of a model's tokens: its camera, and what it shows.
import {
  address,
  currentState,
  element,
  fill,
  go,
  isolated,
  swatch,
  themeColour,
} from "./elements.js";
import { drawPath, drawPoints, drawRing, Labels, paler, shortened } from "./map_drawing.js";
import { listenTo } from "./map_input.js";

const EXTENT = 65535;
// Between these counts of coloured tokens in sight, both they and their communities get labels.
const [FEWEST_FOR_NAMES, MOST_TOKEN_LABELS] = [200, 700];
const MOST_CORNERS = 80;
export const WHOLE_MAP = { x: 0.5, y: 0.5, zoom: 1 };

export class TokenMap {
  constructor(model) {
    Object.assign(this, { model, camera: WHOLE_MAP, community: -1, row: -1, neighbours: [] });
    this.screen = new Float32Array(model.points.length);
    this.canvas = element("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": "Map. Arrows move, plus and minus zoom, and Enter opens the central token.",
    });
    this.tip = element("div", { class: "tip", hidden: true });
    this.legend = element("p", { class: "legend note" });
    listenTo(this);
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
  }

  /** `level` is the depth to colour by, or -1 to follow the zoom. A `shading` replaces that. */
  show(selection, at) {
    Object.assign(this, selection);
    const [x, y, zoom] = (at ?? "").split(",").map(Number);
    this.camera = Number.isFinite(x + y) && zoom > 0 ? { x, y, zoom } : this.fitted();
    this.draw();
  }

  fitted() {
    // A token's community can lie in several places, so its neighbours set the frame.
    const isToken = this.neighbours.length > 0;
    if (!isToken && this.community < 0 && !this.chosen?.length) return WHOLE_MAP;
    const rows = isToken ? this.neighbours : (this.chosen ?? this.model.members(this.community));
    const [across, down] = [0, 1].map((axis) => {
      const place = (row) => this.model.points[2 * row + axis] / EXTENT;
      const sorted = Float32Array.from(rows, place).sort();
      const strays = this.chosen ? 0 : Math.floor((isToken ? 0.2 : 0.08) * rows.length);
      const ends = [
        sorted[strays],
        sorted.at(-1 - strays),
        ...(this.row < 0 ? [] : [place(this.row)]),
      ];
      const [low, high] = [Math.min(...ends), Math.max(...ends)];
      return { middle: (low + high) / 2, span: high - low };
    });
    const zoom = Math.max(1, (isToken ? 0.4 : 0.65) / Math.max(across.span, down.span, 0.002));
    return { x: across.middle, y: down.middle, zoom };
  }

  get side() {
    return 0.95 * Math.min(this.canvas.clientWidth, this.canvas.clientHeight) * this.camera.zoom;
  }

  get at() {
    const { x, y, zoom } = this.camera;
    return [x.toFixed(5), y.toFixed(5), zoom.toPrecision(4)].join();
  }

  get depth() {
    const { model, community } = this;
    if (this.level >= 0) return this.level;
    const byZoom = Math.max(0, Math.floor(Math.log(this.camera.zoom) / Math.log(3) + 0.5));
    return Math.min(community < 0 ? byZoom : model.depths[community] + 1, model.ks.length - 1);
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { model, canvas, screen, camera, side, community, depth, shading } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    if (!width || !height) return;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const level = model.levels[depth];
    const selected = community < 0 ? null : model.levels[model.depths[community]];
    const chosen = this.chosen && new Set(this.chosen);
    const hasSelection = Boolean(chosen ?? selected);
    const palette = shading?.colours ?? model.palette;
    // Shade 0 is the background's grey. The palette follows, then its pale copy, then a dark grey.
    const colours = [
      themeColour("dimmed"),
      ...palette,
      ...palette.map(paler),
      themeColour("faint"),
    ];
    const shades = new Uint8Array(level.length);
    const [behind, inFront] = [[], []];
    const inSight = new Uint32Array(model.sizes.length);
    this.visible = [];
    for (let row = 0; row < level.length; row++) {
      const x = (screen[2 * row] = width / 2 + (model.points[2 * row] / EXTENT - camera.x) * side);
      const y = (screen[2 * row + 1] =
        height / 2 + (model.points[2 * row + 1] / EXTENT - camera.y) * side);
      if (x < 0 || y < 0 || x > width || y > height) continue;
      this.visible.push(row);
      const shade = shading ? shading.shades[row] : 1 + model.colours[level[row]];
      if (chosen ? !chosen.has(row) : selected && selected[row] !== community) {
        // A selection must not hide a value, or a broken token would look like a sound one.
        if (shading && shade) {
          shades[row] = palette.length + shade;
          behind.push(row);
        }
        continue;
      }
      inSight[level[row]]++;
      shades[row] = shade || (hasSelection ? colours.length - 1 : 0);
      if (shades[row]) inFront.push(row);
    }
    const isAllInFront = inFront.length === this.visible.length;
    const layers = isAllInFront ? [inFront] : [this.visible, behind, inFront];
    drawPoints(context, screen, layers, shades, colours);
    this.label(context, inFront, inSight);
    if (this.path) drawPath(context, this.path);
    if (shading) {
      const grey = [swatch(hasSelection ? colours.at(-1) : colours[0]), shading.withoutValue];
      const pale = hasSelection && " Tokens outside the selection are paler.";
      return fill(this.legend, shading.legend, grey, pale);
    }
    const rest = hasSelection ? " Grey tokens lie outside the selection." : "";
    const rings = this.row < 0 ? "" : " Rings mark the token and its nearest.";
    this.legend.textContent =
      `Colours are the communities at k = ${model.ks[depth]}, and repeat.${rest}${rings} ` +
      "Distances between groups mean little.";
  }

  label(context, coloured, inSight) {
    const { model, screen, canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const labels = (this.labels = new Labels(context, width, height));
    const isSeen = (row) => {
      const [x, y] = screen.subarray(2 * row, 2 * row + 2);
      return x > 0 && y > 0 && x < width && y < height;
    };
    const labelToken = (row, style) => {
      const lines = [shortened(model.shown(row), 24)];
      labels.add(lines, screen[2 * row], screen[2 * row + 1] - (style ? 20 : 11), { row }, style);
    };
    const neighbours = this.neighbours.filter(isSeen);
    neighbours.forEach((row) => drawRing(context, screen[2 * row], screen[2 * row + 1], 4));
    if (this.row >= 0 && isSeen(this.row)) {
      drawRing(context, screen[2 * this.row], screen[2 * this.row + 1], 8);
      labelToken(this.row, { weight: 700, size: 15 });
      labels.keepClear(screen[2 * this.row], screen[2 * this.row + 1], 9);
    }
    const communities = [];
    inSight.forEach((seen, at) => seen && isSeen(model.anchors[at]) && communities.push(at));
    communities.sort((a, b) => inSight[b] - inSight[a]);
    for (const community of coloured.length < FEWEST_FOR_NAMES ? [] : communities.slice(0, 120)) {
      const [x, y] = screen.subarray(2 * model.anchors[community]);
      const lines = model.names[community].split(/: (.*)/, 2).map((text) => shortened(text, 26));
      const colour = this.shading ? themeColour("faint") : model.colour(community);
      const style = { weight: 600, size: 11, margin: 14, colour };
      const wouldHideIt = inSight[community] < coloured.length / 40;
      const shifts = wouldHideIt ? [-22, 22] : [0, 24, -24];
      shifts.some((shift) => labels.add(lines, x, y + shift, { community }, style));
    }
    const tokens = [...neighbours, ...(coloured.length <= MOST_TOKEN_LABELS ? coloured : [])];
    tokens.forEach((row) => labelToken(row));
  }

  nearest(x, y, within) {
    let found = -1;
    for (const row of this.visible ?? []) {
      const squared = (this.screen[2 * row] - x) ** 2 + (this.screen[2 * row + 1] - y) ** 2;
      if (squared < within ** 2) [found, within] = [row, Math.sqrt(squared)];
    }
    return found;
  }

  /** Move by pixels, and zoom about a point that is given from the middle. */
  move(dx, dy, factor = 1, [aboutX, aboutY] = [0, 0]) {
    const { camera, side } = this;
    const zoom = Math.min(Math.max(camera.zoom * factor, 0.5), 2000);
    const stays = 1 - camera.zoom / zoom;
    const [x, y] = [
      camera.x + (dx + aboutX * stays) / side,
      camera.y + (dy + aboutY * stays) / side,
    ];
    this.look({ x, y, zoom });
  }

  look(camera) {
    this.camera = camera;
    this.tip.hidden = true;
    this.redraw();
    // Browsers limit how often an address may change.
    const before = location.hash;
    const remember = () =>
      history.replaceState(
        null,
        "",
        location.href.split("#")[0] + address({ ...currentState(), at: this.at }),
      );
    clearTimeout(this.pending);
    this.pending = setTimeout(() => location.hash === before && remember(), 200);
  }

  open(x, y, within) {
    const { model } = this;
    const { community, row = this.nearest(x, y, within) } = this.labels.at(x, y) ?? {};
    if (community != null) return go(model.communityState(community));
    if (row < 0) return;
    const isInside = model.ancestors(model.leaves[row]).includes(this.community);
    const depth = this.community < 0 ? this.depth : model.depths[this.community];
    const around = isInside ? this.community : model.levels[depth][row];
    go({ ...model.communityState(around), token: model.ids[row], at: this.at });
  }

  hover(x, y) {
    const { community, row = this.nearest(x, y, 10) } = this.labels?.at(x, y) ?? {};
    this.canvas.style.cursor = community != null || row >= 0 ? "pointer" : "grab";
    this.tip.hidden = community != null || row < 0;
    if (this.tip.hidden) return;
    const name = this.model.names[this.model.levels[this.shading?.depth ?? this.depth][row]];
    const value = this.shading?.values[row] ?? NaN;
    const text = [
      isolated(this.model.shown(row)),
      !Number.isNaN(value) && `: ${value.toPrecision(3)}`,
    ];
    fill(this.tip, text, element("small", {}, name));
    this.tip.style.left = `${Math.min(x + 12, this.canvas.clientWidth - this.tip.offsetWidth)}px`;
    this.tip.style.top = `${Math.min(y + 14, this.canvas.clientHeight - this.tip.offsetHeight)}px`;
  }

  /** Hand `onlasso` a path on the screen, as at most some dozen corners on the map. */
  selectWithin(path) {
    const { canvas, camera, side } = this;
    const step = Math.ceil(path.length / MOST_CORNERS);
    const onMap = ([x, y]) =>
      [
        camera.x + (x - canvas.clientWidth / 2) / side,
        camera.y + (y - canvas.clientHeight / 2) / side,
      ].map((at) => Math.round(at * EXTENT));
    this.onlasso(path.filter((_, at) => at % step === 0).map(onMap));
  }

  selectInSight() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.selectWithin([
      [0, 0],
      [width, 0],
      [width, height],
      [0, height],
    ]);
  }
}
