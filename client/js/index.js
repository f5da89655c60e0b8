export { Animator } from "./animator.js";
export { ClientError } from "./errors.js";
export { Player } from "./player.js";
