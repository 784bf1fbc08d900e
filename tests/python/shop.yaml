pathgate: 1

tools:
  find_orders:
    effect: read
    trusted: [id, total, placed, customer.email]
  refund:
    effect: write
    args: {order: key, amount: {type: number}, note: text}
  send_email:
    effect: write
    args: {to: {type: email}, body: text}
  tag:
    effect: write
    args: {value: key}

references:
  refund-order:
    params: [order]
    steps:
      - call: find_orders
        as: orders
      - call: refund
        as: paid
        confirm: "args.amount > 100"
        args:
          order: $task.order
          amount: {min: 0, max: 500}
        example: {amount: 12}
      - call: send_email
        optional: true
        after: [paid]
        args:
          to: $orders.customer.email
        example: {body: Refunded.}

  refund-in-full:
    params: [order]
    steps:
      - call: find_orders
        as: orders
        select: {id: $task.order}
      - call: refund
        confirm: true
        args: {order: $orders.id, amount: $orders.total}
      - call: send_email
        args: {to: $orders.customer.email}
        example: {body: Refunded.}

  tag-exactly:
    params: [order]
    steps:
      - call: tag
        args: {value: $task.order}

  tag-anything:
    params: [order]
    steps:
      - call: tag
        args: {value: {any: true}}
