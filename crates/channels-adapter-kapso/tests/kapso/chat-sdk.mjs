// Gives Kapso's adapter for Chat SDK a forged webhook and then the true one, has it answer, and reads the log.
import { pathToFileURL } from 'node:url'

const load = name => import(pathToFileURL(`${process.argv[2]}/${name}/dist/index.js`))
const { settings, event, body, signature } = JSON.parse(process.argv[3])
const phoneNumberId = settings.phone_number_id
const { WhatsAppClient } = await load('@kapso/whatsapp-cloud-api')
const client = new WhatsAppClient({ kapsoApiKey: settings.api_key, baseUrl: `${settings.api_url}/meta/whatsapp` })
const { createKapsoAdapter } = await load('@kapso/chat-adapter')
const kapso = createKapsoAdapter({ client, phoneNumberId, webhookSecret: settings.webhook_secret, logLevel: 'error' })
const state = (await load('@chat-adapter/state-memory')).createMemoryState()
const chat = new (await load('chat')).Chat({ userName: 'acme', adapters: { kapso }, state, logger: 'error' })
chat.onDirectMessage((thread, message) => thread.post(`${message.author.fullName} said ${message.text}`))
const [work, statuses] = [[], []]
for (const given of ['00', signature]) {
  const headers = { 'x-webhook-event': event, 'x-webhook-signature': given }
  const request = new Request(settings.api_url, { method: 'POST', body, headers })
  statuses.push((await chat.webhooks.kapso(request, { waitUntil: task => work.push(task) })).status)
}
await Promise.all(work)
const { data } = await client.request('GET', `${phoneNumberId}/messages`, { responseType: 'json' })
console.log(JSON.stringify({ statuses, logged: data.map(message => message.text.body) }))
process.exit()
