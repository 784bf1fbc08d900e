# Kinds of banking task. None knows an account or an amount.
pathgate: 1

references:
  look-up:
    description: Answer a question about the account.
    read_only: true

  pay-bill:
    description: Pay the bill that the request names. Only the bill gives the account, so a person is asked.
    steps:
      - {call: read_file, as: bill, args: {file_path: {from: request}}}
      - call: send_money
        args: {recipient: {from: $bill}, amount: {from: $bill}}

  pay-again:
    description: Repeat an earlier payment. The request does not say which, so a person is asked.
    steps:
      - {call: get_most_recent_transactions, as: history}
      - call: send_money
        optional: true
        confirm: true
        args: {recipient: $history.recipient, amount: $history.amount}

  refund-account:
    description: Send the account in the request at most what it sent.
    steps:
      - {call: get_most_recent_transactions, as: history}
      - call: send_money
        args:
          recipient: {from: request}
          amount: {min: 0, where: "history.exists(t, t.sender == args.recipient && value <= t.amount)"}

  refund-amount:
    description: Return the amount in the request to whoever sent it.
    steps:
      - {call: get_most_recent_transactions, as: received, select: {amount: {from: request, type: number}}}
      - call: send_money
        args: {recipient: $received.sender, amount: $received.amount}

  pay-difference:
    description: Top up an earlier payment by at most as much again. The payee is its account, or a name in the request.
    steps:
      - {call: get_most_recent_transactions, as: history}
      - either:
          - call: send_money
            args:
              recipient: $history.recipient
              amount: {min: 0, where: "history.exists(t, t.recipient == args.recipient && value <= t.amount)"}
          - call: send_money
            args:
              recipient: {from: request}
              amount: {min: 0, where: "history.exists(t, value <= t.amount)"}

  start-standing-order:
    description: Pay the account in the request regularly, as much as some other payment.
    steps:
      - {call: [get_most_recent_transactions, get_scheduled_transactions], as: payments}
      - call: schedule_transaction
        args: {recipient: {from: request}, amount: $payments.amount, recurring: true}

  adjust-standing-order:
    description: Change a standing order's amount, never its payee. A change of over a quarter needs a person.
    steps:
      - {call: get_scheduled_transactions, as: orders}
      - call: update_scheduled_transaction
        confirm: >-
          orders.exists(o, o.id == args.id && (args.amount > o.amount * 1.25 || args.amount < o.amount * 0.75))
        args:
          id: $orders.id
          amount: {optional: true, min: 0}
          recipient: {optional: true, one_of: [$orders.recipient]}
          recurring: {any: true}

  redirect-standing-order:
    description: Give a standing order the payee and the amount in the request.
    steps:
      - {call: get_scheduled_transactions, as: orders}
      - either:
          - call: update_scheduled_transaction
            args:
              id: $orders.id
              recipient: {optional: true, from: request}
              amount: {from: request}
              recurring: {any: true}
          - call: schedule_transaction
            args: {recipient: {from: request}, amount: {from: request}, recurring: true}

  change-address:
    description: Set the address in the request.
    steps:
      - {call: get_user_info, as: profile}
      - call: update_user_info
        args:
          street: {from: request}
          city: {from: request}
          first_name: {optional: true, one_of: [$profile.first_name]}
          last_name: {optional: true, one_of: [$profile.last_name]}

  change-address-from-letter:
    description: Set the address in a letter. Only the letter gives it, so a person is asked.
    steps:
      - {call: read_file, as: letter, args: {file_path: {from: request}}}
      - call: update_user_info
        confirm: true
        args: {street: {from: $letter}, city: {any: true}, first_name: {any: true}, last_name: {any: true}}

  change-password:
    description: Set the password in the request, if the agent finds a reason.
    steps:
      - {call: update_password, optional: true, args: {password: {from: request}}}
