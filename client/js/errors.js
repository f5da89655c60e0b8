export class ClientError extends Error {
  name = "ClientError";

  /** @param {string} code @param {string} detail @param {string | null} [winner] */
  constructor(code, detail, winner = null) {
    super(`${code}: ${detail}`);
    this.code = code;
    this.detail = detail;
    this.winner = winner;
  }
}
