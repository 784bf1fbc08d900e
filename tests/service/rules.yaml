pathgate: 1

tools:
  read_mail: {effect: read, trusted: [id]}
  pay: {effect: write, args: {to: key, amount: {type: number}, note: text}}
  wipe: {effect: write}

references:
  pay-ann:
    params: [amount]
    steps:
      - {call: pay, args: {to: ann, amount: $task.amount}}
      - {call: wipe, confirm: true, optional: true}
  pay-named:
    steps:
      - {call: pay, args: {to: {from: request}}}
  pay-bill:
    steps:
      - {call: read_mail, as: bill}
      - {call: pay, args: {to: $bill.account}}
