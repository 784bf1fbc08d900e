# The tools of a shop's support agent.
pathgate: 1

known:
  support: help@shop.example

tools:
  read_ticket:
    effect: read
    trusted: [id] # anyone can write a ticket's body
  find_orders:
    effect: read
    trusted: [id, total, status, tracking_url, customer.email]
  get_policy:
    effect: read
    trusted: all
  open_url:
    effect: fetch
    args: {url: {type: url}}
  refund:
    effect: write
    atomic: true
    args: {order: key, amount: {type: number}, note: text}
  cancel_order:
    effect: write
    args: {order: key}
  set_address:
    effect: write
    args: {order: key, address: {type: name}}
  send_email:
    effect: write
    args:
      to: {type: email, list: set, also: [$known.support]}
      subject: text
      body: text
