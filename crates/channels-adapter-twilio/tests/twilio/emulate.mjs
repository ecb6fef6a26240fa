// Runs Twilio's emulator on loopback until its input closes. Prints its URL.
import { createServer } from 'node:net'
import { pathToFileURL } from 'node:url'

const { createEmulator } = await import(pathToFileURL(`${process.argv[2]}/emulate/dist/api.js`))
const probe = createServer()
await new Promise(resolve => probe.listen(0, '127.0.0.1', resolve))
const { port } = probe.address()
await new Promise(resolve => probe.close(resolve))
const baseUrl = `http://127.0.0.1:${port}`
await createEmulator({ service: 'twilio', hostname: '127.0.0.1', port, baseUrl })
console.log(baseUrl)
process.stdin.on('end', () => process.exit()).resume()
