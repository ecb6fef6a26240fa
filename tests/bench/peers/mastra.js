// A Mastra agent with channels, memory in a LibSQL file, and its own server routes.
import { Mastra } from '@mastra/core';
import { Agent } from '@mastra/core/agent';
import { MastraServer } from '@mastra/hono';
import { LibSQLStore } from '@mastra/libsql';
import { Memory } from '@mastra/memory';
import { REMEMBERED, adapters, app, env, listen, logger, waitUntil } from './host.js';

// Loaded only when there are tools, so that it costs the other measures neither time nor memory.
let tools = {};
if (env.MCP_URL) {
  const { MCPClient } = await import('@mastra/mcp');
  tools = await new MCPClient({ servers: { ops: { url: new URL(env.MCP_URL) } } }).listTools();
}

// Slack streams and groups its tool calls, as it does by default in Channels.
const slack = { adapter: adapters.slack, streaming: true, toolDisplay: 'grouped' };

const agent = new Agent({
  id: env.AGENT,
  name: env.AGENT,
  model: { url: env.MODEL_URL, id: 'custom/mock' },
  instructions: env.INSTRUCTIONS,
  tools,
  memory: new Memory({ options: { lastMessages: REMEMBERED } }),
  channels: { adapters: { ...adapters, slack }, waitUntil, chatOptions: { logger } },
  // It would spend CPU on making HTTP streams resumable, which does nothing for a channel.
  durable: false,
});

const storage = new LibSQLStore({ id: 'bench', url: 'file:mastra.db' });
const mastra = new Mastra({ agents: { [env.AGENT]: agent }, storage, logger: false });
await new MastraServer({ mastra, app }).init();
await agent.getChannels().initialize(mastra);
listen();
