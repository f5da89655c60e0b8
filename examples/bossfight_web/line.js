// A WebSocket of JSON frames, with half of the added latency in each direction.

export function connect(path, { latency, onFrame, onClose }) {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  const socket = new WebSocket(`${scheme}://${location.host}${path}`);
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  const outward = delayLine(latency, opened);
  const inward = delayLine(latency, Promise.resolve());
  let wanted = true;
  socket.onmessage = ({ data }) => inward(() => wanted && onFrame(JSON.parse(data)));
  socket.onclose = (event) => inward(() => wanted && onClose(event));
  return {
    send(frame) {
      outward(() => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(frame)));
    },
    close() {
      wanted = false;
      socket.close();
    },
  };
}

// Like TCP, it keeps the order, also while the slider moves.
function delayLine(latency, last) {
  return (action) => {
    const delay = latency() / 2;
    const due = delay && new Promise((resolve) => setTimeout(resolve, delay));
    last = Promise.all([last, due]).then(action).catch(reportError);
  };
}
