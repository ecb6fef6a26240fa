// The pages, in the order of the menu. A new one is a file in pages/, named here and in src/page.rs.
//
// A page is `{ path, title, icon, mount }`, and may have a `badge`: the API's list whose length the menu shows.
// `mount({ query, signal, agents, onQuery })` gives its nodes. `signal` ends when the page is left. A page is mounted
// again when its query changes, unless it has given `onQuery` a function.

import approvals from "./pages/approvals.js";
import conversations from "./pages/conversations.js";
import duties from "./pages/duties.js";
import events from "./pages/events.js";
import installs from "./pages/installs.js";
import messages from "./pages/messages.js";
import overview from "./pages/overview.js";
import parked from "./pages/parked.js";
import people from "./pages/people.js";
import playground from "./pages/playground.js";

export const PAGES = [overview, conversations, messages, approvals, duties, parked, people, playground, installs, events];
