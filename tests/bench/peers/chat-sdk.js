// A Chat SDK bot on the AI SDK. Its state and its history are in memory, so it writes nothing to disk.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { createMemoryState } from '@chat-adapter/state-memory';
import { stepCountIs, streamText } from 'ai';
import { Chat } from 'chat';
import { REMEMBERED, adapters, app, env, listen, logger, waitUntil } from './host.js';

// Loaded only when there are tools, so that it costs the other measures neither time nor memory.
let tools;
if (env.MCP_URL) {
  const { createMCPClient } = await import('@ai-sdk/mcp');
  tools = await (await createMCPClient({ transport: { url: env.MCP_URL, type: 'http' } })).tools();
}

const provider = createOpenAICompatible({ baseURL: env.MODEL_URL, name: 'custom' });
const call = { model: provider('mock'), instructions: env.INSTRUCTIONS, tools, stopWhen: stepCountIs(20) };
const pasts = new Map();

async function respond(thread, message) {
  await thread.subscribe();
  const past = pasts.get(thread.id)?.slice(-REMEMBERED) ?? [];
  past.push({ role: 'user', content: message.text });
  pasts.set(thread.id, past);
  const reply = streamText({ ...call, messages: past });
  // Streamed on Slack and posted whole on Telegram, as Channels does by default.
  const isStreamed = thread.adapter === adapters.slack;
  await thread.post(isStreamed ? reply.textStream : { markdown: await reply.text });
  past.push({ role: 'assistant', content: await reply.text });
}

const chat = new Chat({ adapters, logger, userName: env.AGENT, state: createMemoryState(), concurrency: 'queue' });
for (const on of ['onNewMention', 'onDirectMessage', 'onSubscribedMessage']) chat[on](respond);
await chat.initialize();
for (const name of Object.keys(adapters)) {
  app.post(`/api/agents/${env.AGENT}/channels/${name}/webhook`, (c) => chat.webhooks[name](c.req.raw, { waitUntil }));
}
listen();
