// The part of a bot that is the same in both peers. The adapters read their tokens from the environment.
import { createSlackAdapter } from '@chat-adapter/slack';
import { createTelegramAdapter } from '@chat-adapter/telegram';
import { serve } from '@hono/node-server';
import { ConsoleLogger } from 'chat';
import { Hono } from 'hono';

export const env = process.env;

// As many as Channels remembers by default.
export const REMEMBERED = 40;

// A warning would show that a fake has refused a call, and that the peer has taken a slower way.
export const logger = new ConsoleLogger('warn');

export const adapters = {
  slack: createSlackAdapter({ logger, apiUrl: env.SLACK_API_URL + '/' }),
  telegram: createTelegramAdapter({ logger, apiUrl: env.TELEGRAM_API_BASE_URL, mode: 'webhook' }),
};

// With this, a webhook is acknowledged before its turn has run.
export const waitUntil = (turn) => void turn.catch(console.error);

export const app = new Hono().get('/healthz', (c) => c.body(null));

export const listen = () => serve({ hostname: '127.0.0.1', port: Number(env.PORT), fetch: app.fetch });
