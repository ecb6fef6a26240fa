// Gives Chat SDK's adapter a forged webhook and then the true one, and has it answer. Prints the two statuses.
import { pathToFileURL } from 'node:url'

const load = name => import(pathToFileURL(`${process.argv[2]}/${name}/dist/index.js`))
const { settings, url, body, signature } = JSON.parse(process.argv[3])
const { Chat, Card, CardText, Actions, Button } = await load('chat')
const whatsapp = (await load('@chat-adapter/whatsapp')).createWhatsAppAdapter({
  accessToken: settings.access_token,
  appSecret: settings.app_secret,
  verifyToken: settings.verify_token,
  phoneNumberId: settings.phone_number_id,
  apiUrl: url,
})
const state = (await load('@chat-adapter/state-memory')).createMemoryState()
const chat = new Chat({ userName: 'acme', adapters: { whatsapp }, state, logger: 'error' })
chat.onDirectMessage(async (thread, message) => {
  await thread.startTyping()
  await thread.post({ markdown: `${message.author.fullName} said **${message.text}**` })
  await thread.post(Card({ children: [CardText('More?'), Actions([Button({ id: 'yes', label: 'Yes' })])] }))
  await whatsapp.addReaction(thread.id, message.id, '👍')
})
const [work, statuses] = [[], []]
for (const given of ['sha256=00', signature]) {
  const request = new Request(url, { method: 'POST', body, headers: { 'x-hub-signature-256': given } })
  statuses.push((await chat.webhooks.whatsapp(request, { waitUntil: task => work.push(task) })).status)
}
await Promise.all(work)
console.log(JSON.stringify(statuses))
process.exit()
