# For scripted_server.py.
pathgate: 1

tools:
  look: {effect: read, trusted: [id]}
  misbehave: {effect: read}
  pay: {effect: write, atomic: true, trusted: [id], args: {to: key}}
  receipt: {effect: write, args: {payment: key}}

references:
  pay-once:
    description: Pay one person
    params: [to]
    steps:
      - {call: pay, as: paid, args: {to: $task.to}}
      - {call: receipt, args: {payment: $paid.id}}
  pay-found:
    steps:
      - {call: look, as: found}
      - {call: pay, args: {to: $found.payee}}
  pay-asked:
    steps:
      - {call: pay, args: {to: {from: request}}}
  pay-many:
    steps:
      - {call: pay, times: 100000, args: {to: {any: true}}}
