// Drawing a map. Points are set pixel by pixel, which takes milliseconds for a whole vocabulary and
// needs no WebGL: remote desktops often lack it.
import { themeColour } from "./elements.js";

const channels = (colour) => colour.match(/\w\w/g).map((part) => parseInt(part, 16));

function packed(colour) {
  const [red, green, blue] = channels(colour);
  return 0xff000000 | (blue << 16) | (green << 8) | red;
}

/** Return a colour that is faded halfway into the page. */
export function paler(colour) {
  const page = channels(themeColour("page"));
  const mixed = channels(colour).map((value, at) => Math.round((value + page[at]) / 2));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/**
 * `layers` has lists of rows, the lowest first. The fewer a layer has, the larger they are drawn.
 * `shades` has a place in `colours` for each row.
 */
export function drawPoints(context, screen, layers, shades, colours) {
  const { width, height } = context.canvas;
  const scale = context.getTransform().a;
  const image = context.createImageData(width, height);
  const pixels = new Int32Array(image.data.buffer);
  const values = colours.map(packed);
  for (const rows of layers) {
    const room = Math.sqrt((width * height) / (rows.length + 1));
    const side = Math.round(Math.min(7 * scale, Math.max(1, room / 2.4)));
    const dot = [];
    for (let x = 0; x < side; x++) {
      for (let y = 0; y < side; y++) {
        const distance = Math.hypot(x - (side - 1) / 2, y - (side - 1) / 2);
        if (distance <= side / 2) dot.push(y * width + x);
      }
    }
    for (const row of rows) {
      const x = Math.round(screen[2 * row] * scale - side / 2);
      const y = Math.round(screen[2 * row + 1] * scale - side / 2);
      if (x < 0 || y < 0 || x + side > width || y + side > height) continue;
      for (const offset of dot) pixels[y * width + x + offset] = values[shades[row]];
    }
  }
  context.putImageData(image, 0, 0);
}

/** Writes labels in the order of their importance, each only where there is still room. */
export class Labels {
  constructor(context, width, height) {
    Object.assign(this, { context, width, height, placed: [] });
    this.family = getComputedStyle(context.canvas).fontFamily;
    [this.ink, this.halo] = [themeColour("text"), themeColour("page")];
  }

  add(lines, x, y, target, { weight = 400, size = 12, margin = 2, colour } = {}) {
    const { context } = this;
    const font = (line) => `${line ? 400 : weight} ${size - Math.sign(line)}px ${this.family}`;
    const widths = lines.map((text, line) => {
      context.font = font(line);
      return context.measureText(text).width;
    });
    const [width, height] = [Math.max(...widths), lines.length * (size + 2)];
    const left = Math.max(6, Math.min(x - width / 2, this.width - width - 6));
    const top = Math.max(6, Math.min(y - height / 2, this.height - height - 6));
    const box = { left, top, right: left + width, bottom: top + height, ...target };
    const meets = (other) =>
      box.left - margin < other.right &&
      other.left < box.right + margin &&
      box.top - margin < other.bottom &&
      other.top < box.bottom + margin;
    if (this.placed.some(meets)) return false;
    this.placed.push(box);
    if (colour) {
      Object.assign(context, { fillStyle: `${this.halo}d9`, strokeStyle: colour, lineWidth: 2 });
      context.beginPath();
      context.roundRect(left - 4, top - 3, width + 8, height + 3, 4);
      context.fill();
      context.stroke();
    }
    Object.assign(context, { textAlign: "center", textBaseline: "top", lineJoin: "round" });
    Object.assign(context, { lineWidth: 4, strokeStyle: this.halo, fillStyle: this.ink });
    lines.forEach((text, line) => {
      context.font = font(line);
      if (!colour) context.strokeText(text, left + width / 2, top + line * (size + 2));
      context.fillText(text, left + width / 2, top + line * (size + 2));
    });
    return true;
  }

  keepClear(x, y, radius) {
    this.placed.push({ left: x - radius, top: y - radius, right: x + radius, bottom: y + radius });
  }

  at(x, y) {
    return this.placed.find(
      (box) => x > box.left && x < box.right && y > box.top && y < box.bottom,
    );
  }
}

export function shortened(text, longest) {
  const characters = [...text];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : text;
}

export function drawRing(context, x, y, radius) {
  Object.assign(context, { lineWidth: radius / 4, strokeStyle: themeColour("text") });
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.stroke();
}

export function drawPath(context, path) {
  Object.assign(context, { lineWidth: 2, strokeStyle: themeColour("link") });
  context.beginPath();
  path.forEach(([x, y]) => context.lineTo(x, y));
  context.closePath();
  context.stroke();
}
