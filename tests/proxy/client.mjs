// The official TypeScript client. Takes a plan as JSON, and prints what came of each call.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { server, mode, calls } = JSON.parse(process.argv[2]);
const client = new Client(
  { name: "test", version: "1" },
  { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
);
const questions = [];
client.setRequestHandler("elicitation/create", ({ params }) => {
  questions.push(params.message);
  return params.message.includes("eve") ? { action: "decline" } : { action: "accept", content: { approve: true } };
});
await client.connect(
  typeof server === "string"
    ? new StreamableHTTPClientTransport(new URL(server))
    : new StdioClientTransport({ command: server[0], args: server.slice(1) }),
);
await client.listTools();
const errors = [];
for (const [name, args] of calls) {
  errors.push(Boolean((await client.callTool({ name, arguments: args })).isError));
}
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), errors, questions }));
await client.close();
