// The mouse, the wheel and the keys on a map.
import { main } from "./page.js";

const MOVES = {
  ArrowLeft: [-60, 0],
  ArrowRight: [60, 0],
  ArrowUp: [0, -60],
  ArrowDown: [0, 60],
  "+": [0, 0, 1.5],
  "=": [0, 0, 1.5],
  "-": [0, 0, 1 / 1.5],
};

export function listenTo(map) {
  const { canvas } = map;
  const middle = () => [canvas.clientWidth / 2, canvas.clientHeight / 2];
  let drag = null;
  function endDrag() {
    [drag, map.path] = [null, null];
    map.redraw();
  }
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.offsetX, y: event.offsetY, length: 0 };
    if (map.onlasso && (map.isLassoing || event.shiftKey)) map.path = [[drag.x, drag.y]];
  };
  canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
    if (!drag) return map.hover(x, y);
    if (map.path?.push([x, y])) map.redraw();
    else map.move(drag.x - x, drag.y - y);
    drag = { x, y, length: drag.length + Math.hypot(drag.x - x, drag.y - y) };
  };
  canvas.onpointerup = (event) => {
    if (drag?.length < 5) map.open(event.offsetX, event.offsetY, 10);
    else if (map.path) map.selectWithin(map.path);
    endDrag();
  };
  canvas.onpointercancel = endDrag;
  canvas.onpointerleave = () => (map.tip.hidden = true);
  canvas.onwheel = (event) => {
    // Where the page scrolls, the wheel belongs to the page.
    if (main.scrollHeight > main.clientHeight + 1 && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const [x, y] = middle();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    map.move(0, 0, Math.exp(-pixels / 400), [event.offsetX - x, event.offsetY - y]);
  };
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in MOVES) map.move(...MOVES[event.key]);
    else if (event.key === "Enter") map.open(...middle(), Infinity);
    else if (event.key === "Escape") endDrag();
    else return;
    event.preventDefault();
  };
}
