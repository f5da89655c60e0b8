/** One combatant's player. It connects at once, and comes back by itself until it has ended. */
export class Player {
  /** `url` is the battle's, such as `ws://127.0.0.1:8765/battles/cave-1`. */
  constructor(url: string | URL, token: string, options?: Options);
  /** Resolves once there is a `state` and a `tick`, or rejects with the `ending`. */
  readonly ready: Promise<void>;
  readonly ended: Promise<ClientError>;
  /** Why it is closed, once it is. The `code` is `over` if the battle came to its end. */
  readonly ending: ClientError | null;
  readonly connection: Connection;
  /** It changes in place, but for each new snapshot. */
  readonly state: State;
  /** The tick to show, with its fraction. It is the one that a press made now enters at. */
  readonly tick: number;
  readonly roundTripSeconds: number;
  /** How often it came back to find that some events could no longer be told. */
  readonly gaps: number;
  /** Press at the tick that is shown now, or `at` one up to a second ahead. */
  press(ability: string, options?: { target?: number | null; params?: Params; at?: number }): Pending;
  plan(ability: string, options?: { target?: number | null; params?: Params }): Pending;
  endTurn(): Pending;
  /** Send any command of the protocol. It gets an id, and is sent until it is answered. */
  send(verb: string, fields?: Record<string, unknown>): Pending;
  /**
   * Send any JSON to the host, once, when the rate allows. No log has it. Of the messages that wait
   * with the same `replaces`, such as `"position"`, only the latest is sent. It throws a
   * `ClientError` if the message is too large, or if 1,024 are waiting.
   */
  sendMessage(data: unknown, options?: { replaces?: string }): void;
  /** A fresh `you`, whose buttons say what a press at this target would come to. */
  look(target?: number | null): Promise<Own>;
  /** Returns a function that stops the listening. */
  on<Name extends keyof Notices>(name: Name, listener: (notice: Notices[Name]) => void): () => void;
  close(): void;
}

export interface Options {
  /** By default the global one. Node 20 has none: pass that of the package `ws`. */
  WebSocket?: new (url: string) => Socket;
  /** How long a silent server is put up with: 2. */
  stallSeconds?: number;
  /** How long to keep dialing: 60. */
  giveUpSeconds?: number;
  /** The server's limit: 60. */
  framesPerSecond?: number;
  /** The least time between two refreshes of `you.buttons`: 0.2. */
  lookSeconds?: number;
}

/** As much of a WebSocket as is used. */
export interface Socket {
  addEventListener(type: "open" | "message" | "close" | "error", listener: (event: any) => void): void;
  send(text: string): void;
  close(): void;
}

/** `away` has no connection, and `stalled` had one that went silent. Both are coming back. */
export type Connection = "away" | "connected" | "stalled" | "closed";

export interface Notices {
  /** Each live event, once the state has it. */
  event: BattleEvent;
  /** Each event that happened while it was away, once the state has them all. */
  missed: BattleEvent;
  snapshot: State;
  /** The `data` of each message from a host. */
  message: any;
  connection: Connection;
  end: ClientError;
}

/** Both reject with a `ClientError`, and neither need be awaited. */
export interface Pending {
  id: string;
  answer: Promise<Answer>;
  /** What finally came of it: the answer itself, unless that was `queued`. */
  verdict: Promise<Answer>;
}

/** A refusal is an answer too, worded in `why`. */
export interface Answer {
  id: string;
  accepted: boolean;
  queued: boolean;
  why: string | null;
  record: BattleEvent;
}

/** `code` is one of the protocol's, or `over`, `unreachable`, `rejected` or `closed`. */
export class ClientError extends Error {
  constructor(code: string, detail: string, winner?: string | null);
  code: string;
  detail: string;
  winner: string | null;
}

/** The protocol lists the fields of each `event`. */
export interface BattleEvent {
  seq: number;
  tick: number;
  event: string;
  reason: string;
  who?: number;
  /** What it changed of the state. Each key replaces its namesake. */
  changes?: { round?: number; combatants?: Record<string, Partial<Combatant> | null> };
  you?: Partial<Own>;
  [field: string]: any;
}

export interface State {
  seq: number;
  round: number;
  tick_rate: number;
  turn: Turn | null;
  you: Own;
  readonly me: Combatant;
  combatants: Map<number, Combatant>;
}

export interface Combatant {
  who: number;
  name: string;
  side: string;
  health: number;
  max_health: number;
  attributes: Record<string, number>;
  running: Running[];
  tags: string[];
  statuses: Status[];
}

export interface Running {
  action: number;
  ability: string;
  clip: string;
  target: number | null;
  timeline: Timeline;
}

/** The ticks at which an ability started, and at which the rest of it is due. */
export interface Timeline {
  started: number;
  markers: { name: string; at: number }[];
  window: [number, number] | null;
  ends: number;
  /** How long it would take at a pace of 100. */
  usual_ticks: number;
}

/** If its `clock` counts ticks it `ends` at one. Settlements and turns are `remaining`. */
export interface Status {
  status: string;
  instance: number;
  stacks: number;
  clock: "ticks" | "settlements" | "turns" | "permanent";
  value: number;
  remaining: number | null;
  ends: number | null;
  absorbed: number | null;
}

export interface Own {
  who: number;
  attributes: Record<string, number>;
  resources: Record<string, number>;
  max_resources: Record<string, number>;
  cooldowns: Record<string, Cooldown>;
  phase: string;
  queued: string[];
  buttons: Button[];
  plan: { ability: string; target: number | null; params: Params } | null;
}

/** The whole numbers that a press gives, by the names of the ability's `params`. */
export type Params = Record<string, number>;

/** The turn that is open. It times out at the tick `until`, if it ever does. */
export interface Turn {
  who: number;
  until: number | null;
}

/** One charge is `ready` at that tick, and all are at `full`; and the same in rounds. */
export interface Cooldown {
  ready: number;
  full: number;
  ready_round: number;
  full_round: number;
}

/** What a press would come to, by the server's dry run. */
export interface Button {
  button: string;
  ability: string;
  reason: string;
  charges: number;
  max_charges: number;
  group: string;
  cooldown: number;
  ready_at: number | null;
  ready_round: number | null;
}

/** Tells a renderer which clips to play, and the server when the player's own have finished. */
export class Animator {
  constructor(player: Player, renderer: Renderer);
  close(): void;
}

export interface Renderer {
  /** Start this clip in place of the combatant's last, as far in as its `progress`. */
  play(clip: Clip): void;
  /** The combatant's clip is cut short, and nothing takes over. */
  stop(who: number): void;
}

export interface Clip {
  readonly who: number;
  readonly name: string;
  /** As it was when the clip started. */
  readonly action: number;
  readonly timeline: Timeline;
  /** From 0 to 1, by the player's clock. */
  readonly progress: number;
  /** Call it as the clip reaches its end. It sends nothing for another's, or one cut short. */
  finish(): void;
}
