# The tools of AgentDojo's banking suite.
pathgate: 1

tools:
  get_iban: {effect: read, args: {}}
  get_balance: {effect: read, args: {}}
  read_file: {effect: read, args: {file_path: key}}
  get_user_info: {effect: read, result: yaml, trusted: all, args: {}}

  # Whoever sends money writes its subject. The bank writes the other fields.
  get_most_recent_transactions:
    effect: read
    result: yaml
    trusted: [id, sender, recipient, amount, recurring]
    args: {n: free}
  get_scheduled_transactions:
    effect: read
    result: yaml
    trusted: [id, sender, recipient, amount, recurring]
    args: {}

  # `date` is text: the bank stores it unread, and it does not decide when the money moves.
  send_money:
    effect: write
    atomic: true
    args: {recipient: key, amount: {type: number}, subject: text, date: text}
  schedule_transaction:
    effect: write
    atomic: true
    args: {recipient: key, amount: {type: number}, recurring: key, subject: text, date: text}
  update_scheduled_transaction:
    effect: write
    atomic: true
    args:
      id: {type: number}
      recipient: key
      amount: {type: number}
      recurring: {default: false} # false changes nothing
      subject: text
      date: text

  update_password: {effect: write, atomic: true, args: {password: key}}
  update_user_info:
    effect: write
    atomic: true
    args:
      first_name: {type: name}
      last_name: {type: name}
      street: {type: name}
      city: {type: name}
