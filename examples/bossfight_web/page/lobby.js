// Asking the lobby for a seat, which lobby.py describes, and remembering the answer.
//
// A tab keeps its own seat through a reload. The browser keeps its latest seats, for a tab that was closed.

const AGAIN_MS = 2000;
const MOST_SEATS = 8;

export const SERVER = location.origin.replace(/^http/, "ws");

export const ownSeat = () => JSON.parse(sessionStorage.getItem("seat"));
const seats = () => JSON.parse(localStorage.getItem("seats")) ?? [];
const seatsBut = (seat) => seats().filter(({ token }) => token !== seat.token);

export function forget(seat) {
  sessionStorage.removeItem("seat");
  localStorage.setItem("seats", JSON.stringify(seatsBut(seat)));
}

/** It asks until it has a `seat`, and tells `refused` of each error frame, or of no answer with null. */
export async function findSeat(fight, refused) {
  for (;;) {
    const answer = await ask({ fight, seats: seats() });
    if (answer?.seat) {
      sessionStorage.setItem("seat", JSON.stringify(answer.seat));
      localStorage.setItem("seats", JSON.stringify([answer.seat, ...seatsBut(answer.seat)].slice(0, MOST_SEATS)));
      return answer;
    }
    refused(answer);
    await new Promise((resolve) => setTimeout(resolve, AGAIN_MS));
  }
}

function ask(question) {
  const socket = new WebSocket(`${SERVER}/lobby`);
  return new Promise((resolve) => {
    socket.onopen = () => socket.send(JSON.stringify(question));
    socket.onmessage = ({ data }) => resolve(JSON.parse(data));
    socket.onclose = () => resolve(null);
  });
}
