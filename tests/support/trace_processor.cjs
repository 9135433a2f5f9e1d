// Runs Perfetto's trace processor, as its UI does in a web worker: node trace_processor.cjs FOLDER
// Requests come from stdin, and the replies go to stdout.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const folder = process.argv[2];
Object.assign(globalThis, {
  self: globalThis,
  location: { href: "file:///" },
  importScripts() {},
  WorkerGlobalScope: class {},
  XMLHttpRequest: class {
    open(_method, name) {
      this.response = fs.readFileSync(path.join(folder, name));
    }
    send() {}
  },
});
// The bundle refuses to run where it sees Node.
const node = process;
delete globalThis.process;
vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));

const port = { postMessage: (reply) => node.stdout.write(reply) };
globalThis.onmessage({ data: port });
setTimeout(() => port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) }));
