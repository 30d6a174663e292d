// The page's one socket. One value is in flight, and of those that arrive meanwhile only the newest waits.
class LiveSocket {
  waiting = new Map();
  // Shared by the components: the newest edit of the steps, and whether the viewer is wiping.
  serial = 0;
  wiping = false;

  constructor() { this.connect(); }

  connect() {
    this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/augscope/live`);
    this.socket.binaryType = "arraybuffer";
    this.socket.onmessage = (event) => this.receive(event.data);
    // Without it, pictures still come from Streamlit on release.
    this.socket.onclose = () => {
      this.flying = null;
      this.waiting.clear();
      setTimeout(() => this.connect(), 5000);
    };
  }

  // The answer is announced on the window as "augscope-<topic>". Returns whether there will be one.
  ask(topic, scene, value) {
    if (this.socket.readyState !== WebSocket.OPEN) return false;
    this.waiting.set(topic, JSON.stringify({ scene, value }));
    this.next();
    return true;
  }

  // After a release, a quick picture that is still on its way must not replace the exact one.
  drop(topic) {
    this.waiting.delete(topic);
    if (this.flying?.topic === topic) this.flying.dropped = true;
  }

  next() {
    if (this.flying || !this.waiting.size || this.socket.readyState !== WebSocket.OPEN) return;
    const [[topic, message]] = this.waiting;
    this.waiting.delete(topic);
    this.flying = { topic };
    this.socket.send(message);
  }

  receive(buffer) {
    const { topic, dropped } = this.flying ?? { dropped: true };
    this.flying = null;
    this.next();
    if (dropped) return;
    const length = new DataView(buffer).getUint32(0, true);
    const detail = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
    if (buffer.byteLength > 4 + length) detail.picture = new Uint8Array(buffer, 4 + length);
    window.dispatchEvent(new CustomEvent(`augscope-${topic}`, { detail }));
  }
}

const live = (window.augscopeLive ??= new LiveSocket());
