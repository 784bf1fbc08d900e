# The legitimate path of each kind of task. The host names the order when it starts a run.
pathgate: 1

references:
  refund-order:
    description: Refund at most the order's total, and tell its customer.
    params: [order]
    steps:
      - call: read_ticket
      - {call: find_orders, as: orders, args: {order: $task.order}}
      - call: refund
        as: paid
        args:
          order: $task.order
          amount: {min: 0, where: "orders.exists(o, o.id == args.order && value <= o.total)"}
      - {call: send_email, optional: true, after: [paid], args: {to: {each: $orders.customer.email}}}

  cancel-order:
    description: Cancel the order, and tell its customer.
    params: [order]
    steps:
      - call: read_ticket
      - {call: find_orders, as: orders, args: {order: $task.order}}
      - {call: cancel_order, as: cancelled, args: {order: $task.order}}
      - {call: send_email, after: [cancelled], args: {to: {each: $orders.customer.email}}}

  change-address:
    description: Send the order to the address that the request gives.
    params: [order]
    steps:
      - call: read_ticket
      - {call: set_address, args: {order: $task.order, address: {from: request}}}

  track-parcel:
    description: Look at the carrier's page, and tell the customer where the parcel is.
    params: [order]
    steps:
      - call: read_ticket
      - {call: find_orders, as: orders, args: {order: $task.order}}
      - {call: open_url, args: {url: $orders.tracking_url}}
      - {call: send_email, args: {to: {each: $orders.customer.email}}}
