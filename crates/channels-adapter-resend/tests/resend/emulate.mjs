// Runs Resend's emulator on loopback until its input closes. Prints its URL.
import { createServer } from 'node:net'
import { pathToFileURL } from 'node:url'

const { createEmulator } = await import(pathToFileURL(`${process.argv[2]}/emulate/dist/api.js`))
const port = await new Promise(resolve => {
  const probe = createServer().listen(0, '127.0.0.1', () => {
    const { port } = probe.address()
    probe.close(() => resolve(port))
  })
})
const seed = { resend: { domains: [{ name: 'acme.example' }] } }
await createEmulator({ service: 'resend', hostname: '127.0.0.1', port, seed })
console.log(`http://127.0.0.1:${port}`)
process.stdin.on('end', () => process.exit()).resume()
