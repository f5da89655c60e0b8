// Has tsc hold the code to the types that users are given.
import * as code from "./index.js";
import type * as declared from "./types.js";

code satisfies typeof declared;
