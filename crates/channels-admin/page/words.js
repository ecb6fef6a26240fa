// What the API's keywords mean: a tone, a label and, for outcomes, a sentence.

const table = (rows) => (keyword) => {
  const [tone, label, meaning] = rows[keyword] ?? ["quiet", keyword.replaceAll("_", " "), ""];
  return { tone, label, meaning };
};

export const health = table({
  connecting: ["busy", "Connecting"],
  up: ["good", "Up"],
  standby: ["quiet", "Standby", "It can send, and another instance receives."],
  down: ["bad", "Down", "It is being tried again."],
  failed: ["bad", "Failed", "It has stopped for good. Fix the cause and restart."],
});

export const activity = table({
  idle: ["quiet", "Idle"],
  queued: ["busy", "Queued"],
  running: ["busy", "Running"],
  sending: ["busy", "Sending"],
  waiting: ["warn", "Waiting"],
});

export const kind = table({
  message: ["quiet", "Message"],
  command: ["quiet", "Command"],
  action: ["quiet", "Click"],
  post: ["quiet", "Post"],
  wake: ["quiet", "Wake-up"],
  pause: ["quiet", "Take-over"],
  resume: ["quiet", "Hand-back"],
  retry: ["quiet", "Retry"],
  other: ["quiet", "Event"],
});

export const outcome = table({
  queued: ["busy", "Queued", "It is stored, and waits for its turn."],
  rate_limited: ["warn", "Held back", "Its sender is over sender_turns_per_minute, so it waits."],
  running: ["busy", "Running", "Its turn is running."],
  sending: ["busy", "Sending", "Its reply is on its way."],
  answered: ["good", "Answered", ""],
  handled: ["good", "Handled", "It was dealt with, and called for no answer."],
  joined: ["good", "Joined", "It was taken in one turn with another message."],
  asked: ["warn", "Asked", "Its turn ended by asking for an approval or an answer."],
  not_addressed: ["quiet", "Not addressed", "It did not mention the bot, and the bot does not follow this thread."],
  not_allowed: ["warn", "Not allowed", "Its sender is not on the channel’s allow list."],
  from_bot: ["quiet", "From a bot", "Bots are not answered here, or have had their most turns."],
  no_handler: ["quiet", "No handler", "No handler takes such events."],
  duplicate: ["quiet", "Duplicate", "The platform had delivered it before."],
  refused: ["bad", "Refused", "Its thread was full or the store was down. The platform was told to send it again."],
  muted: ["quiet", "Muted", "The agent was told to leave this thread."],
  paused: ["warn", "Taken over", "An operator had taken the conversation over."],
  over_budget: ["warn", "Over budget", "The day’s tokens were used up."],
  declined: ["quiet", "Declined", "A handler neither ran the agent nor posted."],
  handler_failed: ["bad", "Handler failed", "A handler of the application failed."],
  silent: ["quiet", "Silent", "The model chose to say nothing."],
  model_failed: ["bad", "Model failed", "The model gave no answer."],
  stopped: ["quiet", "Stopped", "Someone stopped its turn."],
  parked: ["bad", "Parked", "It or its reply was given up on. Try it again under Parked."],
});
