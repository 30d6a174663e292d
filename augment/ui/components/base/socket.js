// The page's one socket, whose messages server/socket.py describes.
// One request is in flight. Of those of a kind that arrive meanwhile, only the newest waits.
import { whileShown } from "./mount.js";

const MILLISECONDS_BEFORE_RECONNECTING = 5000;

class LiveSocket extends EventTarget {
  waiting = new Map();
  // Numbers the edits of the steps, so that every component can tell an answer to an older one.
  serial = 0;

  constructor() {
    super();
    this.connect();
  }

  connect() {
    this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/augscope/live`);
    this.socket.binaryType = "arraybuffer";
    this.socket.onmessage = (event) => this.receive(event.data);
    // Without it, pictures still come from Streamlit on release.
    this.socket.onclose = () => {
      this.flying = null;
      this.waiting.clear();
      setTimeout(() => this.connect(), MILLISECONDS_BEFORE_RECONNECTING);
    };
  }

  // Returns whether there will be an answer.
  ask(scene, kind, value) {
    if (this.socket.readyState !== WebSocket.OPEN || !scene.kinds.includes(kind)) return false;
    this.waiting.set(kind, { message: JSON.stringify({ scene: scene.id, kind, value }), askedAt: performance.now() });
    this.next();
    return true;
  }

  // Hears the answers to requests of this kind, whoever made them. An answer's own kind may be "error".
  onAnswer(root, kind, listener) {
    whileShown(root, this, kind, ({ detail }) => listener(detail));
  }

  // After a release, a quick picture that is still on its way must not replace the exact one.
  drop(kind) {
    this.waiting.delete(kind);
    if (this.flying?.kind === kind) this.flying.dropped = true;
  }

  // Asks nothing until an answer has been painted. On a busy machine, pictures would otherwise queue up in the browser.
  async holdFor(painting) {
    this.held = true;
    try {
      await painting;
    } finally {
      this.held = false;
      this.next();
    }
  }

  next() {
    if (this.flying || this.held || !this.waiting.size || this.socket.readyState !== WebSocket.OPEN) return;
    const [[kind, { message, askedAt }]] = this.waiting;
    this.waiting.delete(kind);
    this.flying = { kind, askedAt };
    this.socket.send(message);
  }

  receive(buffer) {
    const request = this.flying;
    this.flying = null;
    if (request && !request.dropped) this.tell(request, buffer);
    this.next();
  }

  tell(request, buffer) {
    const length = new DataView(buffer).getUint32(0, true);
    const answer = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
    if (buffer.byteLength > 4 + length) answer.picture = new Uint8Array(buffer, 4 + length);
    answer.askedAt = request.askedAt;
    this.dispatchEvent(new CustomEvent(request.kind, { detail: answer }));
  }
}

export const live = new LiveSocket();

// The benchmark times a drag up to this event.
export const announcePainted = (answer) =>
  window.dispatchEvent(new CustomEvent("augscope-painted", { detail: answer.askedAt }));
