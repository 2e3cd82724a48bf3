// Follows the cycles, and knows when they have stopped coming.
//
// Each cycle is asked for, and its age counts from the asking. So nothing queues behind a slow
// network, and what was held up on the way cannot pass for fresh.

const STALE_AFTER_MS = 4000;
const GIVE_UP_AFTER_MS = 8000;
const RETRY_AFTER_MS = 1500;

export class Stream {
  #socket;
  #askedAt = 0;
  #freshAt = Date.now();
  #stale = false;
  #timer;

  constructor(path, onCycle, onStale) {
    this.url = new URL(path, document.baseURI).href.replace(/^http/, "ws");
    this.onCycle = onCycle;
    this.onStale = onStale;
    this.#connect();
    this.#timer = setInterval(() => this.#watch(), 200);
  }

  close() {
    clearInterval(this.#timer);
    this.#hangUp();
  }

  #connect() {
    this.#askedAt = Date.now();
    this.#socket = new WebSocket(this.url);
    this.#socket.onopen = () => this.#ask();
    this.#socket.onmessage = ({ data }) => this.#receive(data);
  }

  #hangUp() {
    this.#socket.onopen = this.#socket.onmessage = null;
    this.#socket.close();
  }

  #ask() {
    this.#askedAt = Date.now();
    this.#socket.send("next");
  }

  #receive(data) {
    const askedAt = this.#askedAt;
    this.#ask();
    if (age(askedAt) > STALE_AFTER_MS) return;
    this.#freshAt = askedAt;
    this.#stale = false;
    this.onCycle(JSON.parse(data));
  }

  #watch() {
    if (!this.#stale && age(this.#freshAt) > STALE_AFTER_MS) {
      this.#stale = true;
      this.onStale();
    }
    const closed = this.#socket.readyState === WebSocket.CLOSED;
    if (age(this.#askedAt) > (closed ? RETRY_AFTER_MS : GIVE_UP_AFTER_MS)) {
      this.#hangUp();
      this.#connect();
    }
  }
}

// The wall clock runs on while a phone sleeps. Set back, it must not make old values young.
const age = (since) => Math.abs(Date.now() - since);
